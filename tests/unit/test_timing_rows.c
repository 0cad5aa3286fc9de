/* SPDX-License-Identifier: MIT */
/* The clock, the label paths and the text of timing mode's rows. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "csv/labels.h"
#include "csv/text.h"
#include "timing/gpu_clock.h"
#include "timing/label_path.h"
#include "timing/row_file.h"
#include "util/clock.h"
#include "util/macros.h"

/* Queues of 64, 36 and 32 bits share a counter. Their submissions run within a second, and follow
 * each other after pauses of up to a minute. */
static void times_survive_any_number_of_wraps(void **state)
{
    (void)state;
    static const uint32_t bits[] = {64, 36, 32};
    static const uint64_t periods_ns[] = {1, 10, 52};
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t random = seed, period_ns = periods_ns[seed % ARRAY_LENGTH(periods_ns)];
        uint64_t counter_at_zero = random_next(&random), now_ns = 0;
        int64_t offset_ns = -1;
        struct gpu_clock clock;
        struct gpu_clock_track tracks[ARRAY_LENGTH(bits)] = {0};
        gpu_clock_init(&clock, (double)period_ns, now_ns);

        for (int submission = 0; submission < 50; submission++) {
            uint32_t queue = random_below(&random, ARRAY_LENGTH(bits));
            now_ns += random_below(&random, 2) ? random_below(&random, 60000) * NS_PER_MS : 0;
            uint64_t ticks = now_ns / period_ns + 1;
            gpu_clock_begin_submission(&tracks[queue], bits[queue], now_ns, now_ns + NS_PER_SECOND);
            for (int stamp = 0; stamp < 4; stamp++) {
                ticks += random_below(&random, 200000000) / period_ns;
                uint64_t raw =
                    (counter_at_zero + ticks) << (64 - bits[queue]) >> (64 - bits[queue]);
                int64_t error_ns =
                    gpu_clock_read(&clock, &tracks[queue], raw) - (int64_t)(ticks * period_ns);
                if (offset_ns < 0)
                    offset_ns = error_ns;
                assert_in_range(offset_ns, 0, NS_PER_SECOND);
                assert_int_equal(error_ns, offset_ns);
            }
            now_ns += NS_PER_SECOND;
        }
    }
}

static void a_long_path_keeps_both_ends(void **state)
{
    (void)state;
    struct label_stack stack = {0};
    char path[LABEL_PATH_SIZE], label[16];
    assert_int_equal(label_path_format(&stack, path), 0);
    for (int depth = 0; depth < 1000; depth++) {
        snprintf(label, sizeof(label), "L%d", depth);
        label_stack_push(&stack, label);
        size_t length = label_path_format(&stack, path);
        assert_int_equal(length, strlen(path));
        assert_memory_equal(path, "L0 > L1", depth > 0 ? 7 : 2);
        assert_string_equal(path + length - strlen(label), label);
        if (depth <= 500 || depth >= 700)
            assert_int_equal(strstr(path, " > ... > ") != NULL, depth >= 700);
    }
    label_stack_finish(&stack);
}

static void paths_share_only_whole_labels(void **state)
{
    (void)state;
    assert_int_equal(label_path_common_length("a > bc", "a > bc"), 6);
    assert_int_equal(label_path_common_length("a > bc", "a > bd"), 1);
    assert_int_equal(label_path_common_length("a > b", "a > bc"), 1);
    assert_int_equal(label_path_common_length("a > b > c", "a > b"), 5);
    assert_int_equal(label_path_common_length("ab", "a"), 0);
    assert_int_equal(label_path_common_length("", "a"), 0);
}

static void any_text_comes_back_and_none_is_a_formula(void **state)
{
    (void)state;
    static const char alphabet[] = "a\"', ;\t\r\n=+-@";
    uint64_t random = 1;
    for (int round = 0; round < 20000; round++) {
        char text[6], field[CSV_TEXT_MAX_SIZE(sizeof(text)) + 1], read[sizeof(field)];
        size_t length = random_below(&random, sizeof(text) + 1), read_length = 0;
        for (size_t i = 0; i < length; i++)
            text[i] = alphabet[random_below(&random, sizeof(alphabet) - 1)];
        *csv_text_encode(field, text, length) = '\0';

        bool quoted = field[0] == '"';
        assert_true(quoted || !strpbrk(field, ",;\t\r\n\""));
        for (const char *c = field + quoted; c[quoted]; c += 1 + (*c == '"'))
            read[read_length++] = *c;
        read[read_length] = '\0';
        assert_int_equal(strspn(read + strspn(read, " "), "=+-@\t\r"), 0);

        size_t guard = csv_text_guard_length(read, read_length);
        assert_int_equal(read_length - guard, length);
        assert_memory_equal(read + guard, text, length);
    }
}

static void rows_are_exact(void **state)
{
    (void)state;
    FILE *stream = tmpfile();
    static struct row_file file;
    row_file_init(&file, descriptor_of(fileno(stream)));
    assert_int_equal(row_file_flush(&file), 0);
    off_t headings = (off_t)file.written_bytes;

    struct row row = {
        .start_ns = 1,
        .end_ns = UINT64_MAX,
        .idle_ns = 7,
        .time_ns = 1234050,
        .frame = 2,
        .submit = 3,
        .batch = 4,
        .pass = 5,
        .event_index = 6,
        .event_count = 8,
        .count = 9,
        .shaders = {0xa, [SHADER_STAGE_TASK] = 0xfedcba98},
        .type = "draw",
        .queue = "q",
        .pipeline = "-p",
        .label = "a,b",
        .method = "isolated",
    };
    file.sink.take(&file.sink, &row);
    row.gap = "unprobed";
    row.method = "submitted";
    file.sink.take(&file.sink, &row);
    assert_int_equal(row_file_mark_whole(&file), 0);

    char text[512] = "";
    assert_true(pread(file.descriptor.number, text, sizeof(text) - 1, headings) > 0);
#define SHARED "2,4,,5,6,8,draw,9,0x0000000a,0x0,0x0,0x0,0x0,0x0,0x0,0xfedcba98,"
    assert_string_equal(text, "1,18446744073709551615," SHARED
                              "0.007,1234.050,q,3,'-p,\"a,b\",isolated,\n"
                              ",," SHARED ",,q,3,'-p,\"a,b\",submitted,unprobed\n");
    fclose(stream);
}

static void the_longest_rows_fit(void **state)
{
    (void)state;
    static char quotes[ROW_LABEL_SIZE];
    memset(quotes, '"', sizeof(quotes) - 1);
    const char *name = quotes + ROW_LABEL_SIZE - NAME_MAX_SIZE;
    const struct row row = {
        .type = "draw", .queue = name, .pipeline = name, .label = quotes, .method = ""};

    FILE *stream = tmpfile();
    static struct row_file file;
    row_file_init(&file, descriptor_of(fileno(stream)));
    for (int i = 0; i < 100; i++) {
        file.sink.take(&file.sink, &row);
        assert_true(file.used <= sizeof(file.buffer));
    }
    assert_int_equal(row_file_flush(&file), 0);
    assert_true(file.written_bytes > UINT64_C(200) * (ROW_LABEL_SIZE + 2 * NAME_MAX_SIZE));
    fclose(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_survive_any_number_of_wraps),
        cmocka_unit_test(a_long_path_keeps_both_ends),
        cmocka_unit_test(paths_share_only_whole_labels),
        cmocka_unit_test(any_text_comes_back_and_none_is_a_formula),
        cmocka_unit_test(rows_are_exact),
        cmocka_unit_test(the_longest_rows_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
