/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "settings/program.h"
#include "settings/settings.h"
#include "util/clock.h"

static struct settings settings;
static struct error error;

static int start_afresh(void **state)
{
    (void)state;
    settings_finish(&settings);
    for (size_t i = 0; i < settings_table_length; i++)
        unsetenv(setting_variable(&settings_table[i]).text);
    return 0;
}

/* Reads the settings with one variable set. */
static int read_with(const char *variable, const char *value)
{
    char name[64];
    snprintf(name, sizeof(name), "SQTT_CAPTURE_%s", variable);
    settings_finish(&settings);
    setenv(name, value, true);
    int result = settings_read(&settings, NULL, &error);
    unsetenv(name);
    return result;
}

static void defaults_are_those_of_the_manual(void **state)
{
    (void)state;
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(read_with("FRAME", " "), 0);
    assert_int_equal(settings.mode, MODE_AUTO);
    assert_string_equal(settings.output, "/");
    assert_int_equal(settings.buffer_size, 32 << 20);
    assert_int_equal(settings.grow_percent, 150);
    assert_int_equal(settings.pstate, PSTATE_PEAK);
    assert_int_equal(settings.count, 1);
    assert_int_equal(settings.interval, 1);
    assert_true(settings.instruction_timing && settings.labels);
    assert_false(settings.pstate_given || settings.frames.count || settings.submits.count ||
                 settings.delay_ns || settings.slow_frame_ns || settings.hotkey.keysym ||
                 settings.trigger_file || settings.process || settings.log_file);
}

#define assert_reads(variable, value, field, expected)                                             \
    do {                                                                                           \
        assert_int_equal(read_with(variable, value), 0);                                           \
        assert_int_equal(settings.field, expected);                                                \
    } while (0)

static void values_are_read_as_users_type_them(void **state)
{
    (void)state;
    assert_reads("MODE", " Timing\r\n", mode, MODE_TIMING);
    assert_reads("PSTATE", "MIN-MCLK", pstate, PSTATE_MIN_MCLK);
    assert_reads("PSTATE", "peak", pstate_given, true);
    assert_reads("PROBE", "armed", probe, PROBE_ARMED);
    assert_reads("GRANULARITY", "frame", granularity, GRANULARITY_FRAME);
    assert_reads("TIMING", "isolated", timing, TIMING_ISOLATED);
    assert_reads("FRAME_SOURCE", "vr_marker", frame_source, FRAME_SOURCE_VR_MARKER);
    assert_reads("FRAME_LABEL", "token", frame_source, FRAME_SOURCE_LABEL);
    assert_reads("INSTRUCTION_TIMING", "False", instruction_timing, false);
    assert_reads("LABELS", "0", labels, false);
    assert_reads("GROW", "200 %", grow_percent, 200);
    assert_reads("BUFFER_SIZE", "4096", buffer_size, 4096);
    assert_reads("BUFFER_SIZE", "64 mib", buffer_size, 64 << 20);
    assert_reads("BUFFER_SIZE", "1,5G", buffer_size, 3 << 29);
    assert_reads("BUFFER_SIZE", "4G", buffer_size, UINT64_C(1) << 32);
    assert_reads("DELAY", "2", delay_ns, 2 * NS_PER_SECOND);
    assert_reads("DELAY", ".5min", delay_ns, 30 * NS_PER_SECOND);
    assert_reads("DELAY", "0", delay_ns, 1);
    assert_reads("SLOW_FRAME", "16.667 MS", slow_frame_ns, 16667000);
    assert_reads("HOTKEY", "f12", hotkey.keysym, 0xffc9);
    assert_reads("HOTKEY", "P", hotkey.keysym, 'p');
    assert_reads("HOTKEY", "Ctrl + alt+Print", hotkey.modifiers, HOTKEY_CONTROL | HOTKEY_ALT);
    assert_reads("SUBMIT", "ALL", submits.items[0].last, UINT64_MAX);
    assert_reads("FRAME", "5,100", frames.count, 2);
}

static void bad_values_name_the_variable_and_its_forms(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"MODE", "rgp", "auto|sqtt|timing"},
        {"MODE", "sqtt|timing", "auto|sqtt|timing"},
        {"LABELS", "2", "on or off"},
        {"FRAME", "-1", "100-102"},
        {"FRAME", "5-", "100-102"},
        {"FRAME", "7-5", "100-102"},
        {"FRAME", "1-2-3", "100-102"},
        {"FRAME", "1.5", "100-102"},
        {"FRAME", "1,000", "100-102"},
        {"FRAME", "0x10", "100-102"},
        {"FRAME", ",", "100-102"},
        {"SUBMIT", "18446744073709551616", "all"},
        {"BUFFER_SIZE", "32", "4K or more"},
        {"BUFFER_SIZE", "8192.5", "K, M or G"},
        {"BUFFER_SIZE", "1,024M", "K, M or G"},
        {"BUFFER_SIZE", "17179869185G", "K, M or G"},
        {"GROW", "100", "from 101"},
        {"COUNT", "0", "from 1"},
        {"COUNT", "3%", "from 1"},
        {"DELAY", "1e3", "30s"},
        {"SLOW_FRAME", "20", "with its unit"},
        {"SLOW_FRAME", "0ms", "with its unit"},
        {"HOTKEY", "Hyper+F1", "F12"},
        {"HOTKEY", "Shift+", "F12"},
        {"FRAME_SOURCE", "label", "SQTT_CAPTURE_FRAME_LABEL"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        if (read_with(cases[i][0], cases[i][1]) != -EINVAL || !strstr(error.text, cases[i][0]) ||
            !strstr(error.text, cases[i][2]))
            fail_msg("%s=%s: %s", cases[i][0], cases[i][1], error.text);
    }
}

static void the_log_file_is_known_even_after_a_bad_value(void **state)
{
    (void)state;
    setenv("SQTT_CAPTURE_LOG_FILE", "/log", true);
    setenv("SQTT_CAPTURE_GROW", "much", true);
    assert_int_equal(read_with("MODE", "none"), -EINVAL);
    assert_non_null(strstr(error.text, "SQTT_CAPTURE_MODE"));
    assert_string_equal(settings.log_file, "/log");
}

static void paths_become_absolute(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a b/", "/dev/a b"},  {"./a", "/dev/a"}, {".a", "/dev/.a"},
        {"../a", "/dev/../a"}, {"~", "/home/u"},  {"~/a", "/home/u/a"},
        {"~a", "/dev/~a"},     {" /a\r", "/a"},   {"//", "/"},
    };
    assert_int_equal(chdir("/dev"), 0);
    setenv("HOME", "/home/u", true);
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        assert_int_equal(read_with("OUTPUT", cases[i][0]), 0);
        assert_string_equal(settings.output, cases[i][1]);
    }
}

/* Two neighbours belong to one capture exactly if one of the listed ranges holds both. */
static void any_list_becomes_sorted_ranges_that_cover_the_same(void **state)
{
    (void)state;
    static const char *const separators[] = {",", ";", " ", " , ", ";\r\n"};
    for (uint64_t seed = 0; seed < 2000; seed++) {
        uint64_t random = seed, members = 0, joined = 0;
        char text[256] = "";
        for (uint32_t count = 1 + random_below(&random, 8); count > 0; count--) {
            uint32_t first = random_below(&random, 56), last = first + random_below(&random, 6);
            char *end = text + strlen(text);
            const char *separator = separators[random_below(&random, ARRAY_LENGTH(separators))];
            if (first == last)
                sprintf(end, "%u%s", first, separator);
            else
                sprintf(end, seed % 2 ? "%u-%u%s" : "%u - %u%s", first, last, separator);
            members |= (UINT64_C(2) << last) - (UINT64_C(1) << first);
            joined |= (UINT64_C(1) << last) - (UINT64_C(1) << first);
        }

        struct range_list list;
        assert_true(parse_ranges(text, &list));
        for (size_t i = 0; i < list.count; i++) {
            struct range range = list.items[i];
            assert_true(i == 0 || list.items[i - 1].last < range.first);
            members ^= (UINT64_C(2) << range.last) - (UINT64_C(1) << range.first);
            joined ^= (UINT64_C(1) << range.last) - (UINT64_C(1) << range.first);
        }
        free(list.items);
        if (members || joined)
            fail_msg("seed %" PRIu64 ": %s", seed, text);
    }
}

static void any_text_is_read_or_refused_with_its_name(void **state)
{
    (void)state;
    static const char letters[] = "0019.,;-+ %~/kMsmalfF|\xc2\xb5\033";
    for (uint64_t seed = 0; seed < 20000; seed++) {
        uint64_t random = seed;
        char text[24] = "";
        for (uint32_t i = random_below(&random, 1 + random_below(&random, 23)); i-- > 0;)
            text[i] = letters[random_below(&random, sizeof(letters) - 1)];
        const char *options[64] = {0};
        size_t row = seed % settings_table_length;
        options[row] = text;
        settings_finish(&settings);
        if (settings_read(&settings, options, &error) < 0)
            assert_non_null(strstr(error.text, settings_table[row].option.name));
        else
            assert_true(settings.count && settings.interval && settings.buffer_size >= 4096 &&
                        settings.grow_percent > 100 && settings.output[0] == '/');
    }
}

static void a_program_is_named_by_its_first_argument(void **state)
{
    (void)state;
    char name[NAME_MAX + 1], rewritten[PATH_MAX + 32];
    program_name_of(name, "Z:\\games\\Half Way\\Game.exe", "/proc/self/exe");
    assert_string_equal(name, "Game.exe");
    program_name_of(name, "", "/proc/self/exe");
    assert_string_equal(name, "test_settings");
    program_name_of(name, "", "/no/such/link");
    assert_string_equal(name, "unknown");

    assert_non_null(realpath("/proc/self/exe", rewritten));
    memcpy(rewritten + strlen(rewritten), " --data=/a/b", sizeof(" --data=/a/b"));
    program_name_of(name, rewritten, "/proc/self/exe");
    assert_string_equal(name, "test_settings");
}

static void the_filter_takes_whole_names(void **state)
{
    (void)state;
    assert_true(program_is_selected(NULL, "anything"));
    assert_true(program_is_selected("game", "Game.EXE"));
    assert_true(program_is_selected("C:\\x\\GAME.exe", "Game.exe"));
    assert_true(program_is_selected("Game.exe", "game"));
    assert_true(program_is_selected("./vkcube", "vkcube"));
    assert_true(program_is_selected("*-shipping", "Game-Win64-Shipping.exe"));
    assert_true(program_is_selected("a[1]", "a[1].exe"));
    assert_false(program_is_selected("game", "GameLauncher.exe"));
    assert_false(program_is_selected("*.exe", "gamescope"));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, start_afresh, start_afresh)
    const struct CMUnitTest tests[] = {
        TEST(defaults_are_those_of_the_manual),
        TEST(values_are_read_as_users_type_them),
        TEST(bad_values_name_the_variable_and_its_forms),
        TEST(the_log_file_is_known_even_after_a_bad_value),
        TEST(paths_become_absolute),
        TEST(any_list_becomes_sorted_ranges_that_cover_the_same),
        TEST(any_text_is_read_or_refused_with_its_name),
        TEST(a_program_is_named_by_its_first_argument),
        TEST(the_filter_takes_whole_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
