/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reader/analysis.h"
#include "token_writer.h"

#define COMPUTE_PIPE 2

/* Each test runs once for every generation. */
static enum gfx_level level;
static struct error error;

static struct tokens begin(void)
{
    struct tokens tokens = tokens_begin(level);
    tokens_wait(&tokens, 4096);
    return tokens;
}

/* Ends and frees the streams, and gives a file that holds them. */
static int write_rgp(struct tokens *engines, size_t count)
{
    int fd = memfd_create("capture", 0);
    for (size_t i = 0; i < count; i++)
        tokens_end(&engines[i]);
    tokens_write_rgp(fd, engines, count);
    for (size_t i = 0; i < count; i++)
        free(engines[i].bytes.items);
    return fd;
}

static const char *path_of(int fd)
{
    static char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return path;
}

static struct analysis *analyse(struct tokens *engines, size_t count)
{
    int fd = write_rgp(engines, count);
    struct analysis *analysis;
    if (analysis_open(path_of(fd), &analysis, &error) != 0)
        fail_msg("%s", error.text);
    close(fd);
    return analysis;
}

static void assert_defect(const struct analysis *analysis, const char *words)
{
    for (size_t i = 0; i < analysis->defects.count; i++)
        if (strstr(analysis->defects.items[i], words))
            return;
    fail_msg("no defect says \"%s\"", words);
}

/* A wave on a unit that is not traced. */
static void run_wave(struct tokens *tokens, uint64_t cycles)
{
    tokens_wave_start(tokens, 1, 1);
    tokens_wait(tokens, cycles);
    tokens_wave_end(tokens, 1, 1);
}

static void a_frame_gives_its_events_labels_and_barriers(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens_commands_start(&tokens);
    tokens_bind(&tokens, false, 1);
    tokens_bind(&tokens, true, 0xABCDEF0123456789);
    tokens_label(&tokens, MARKER_LABEL_PUSH, "frame");
    tokens_label(&tokens, MARKER_LABEL_PUSH, "four");
    tokens_wait(&tokens, 40);
    tokens_work(&tokens, MARKER_EVENT_DRAW_INDEXED, 3, 100);
    tokens_label(&tokens, MARKER_LABEL_POP, NULL);
    tokens_label(&tokens, MARKER_LABEL_INSERT, "");
    tokens_barrier(&tokens, 60);
    tokens_work(&tokens, MARKER_EVENT_DISPATCH, 2, 200);
    tokens_label(&tokens, MARKER_LABEL_POP, NULL);
    tokens_work(&tokens, MARKER_EVENT_COPY_IMAGE, 1, 8);
    tokens_commands_end(&tokens);
    tokens_commands_start(&tokens);
    tokens_event(&tokens, MARKER_EVENT_DRAW);
    tokens_commands_end(&tokens);

    struct analysis *analysis = analyse(&tokens, 1);
    assert_int_equal(analysis->defects.count, 0);
    assert_int_equal(analysis->chip.wave_slots, 4 * 2 * 16);
    assert_int_equal(analysis->events.count, 4);
    const struct analysis_event *events = analysis->events.items;
    assert_string_equal(events[0].name, "vkCmdDrawIndexed");
    assert_string_equal(analysis->pipelines.items[events[0].pipeline].name, "sky");
    assert_string_equal(analysis->queues.items[events[0].queue].name, "graphics");
    assert_true(events[0].inferred && events[0].start == 4136 && events[0].end == 4236);
    assert_true(events[0].work.waves == 3 && events[0].work.wave_cycles == 300);
    assert_true(events[0].work.traced_waves == 1 && events[0].label == 1);
    assert_int_equal(events[0].work.instructions[SQTT_CATEGORY_VALU], 1);
    assert_int_equal(analysis->pipelines.items[events[1].pipeline].hash, 0xABCDEF0123456789);
    assert_true(!events[1].inferred && events[1].groups[0] == 4 && events[1].label == 0);
    assert_true(events[2].pipeline == ANALYSIS_NONE && events[2].label == ANALYSIS_NONE);
    assert_true(events[3].pipeline == ANALYSIS_NONE && events[3].start == events[3].end);

    const struct analysis_label *labels = analysis->labels.items;
    assert_int_equal(analysis->labels.count, 3);
    assert_true(labels[0].start == events[0].start && labels[0].end == events[1].end);
    assert_string_equal(labels[1].text, "four");
    assert_true(labels[2].is_point && labels[2].parent == 0);
    const struct analysis_barrier *barrier = analysis->barriers.items;
    assert_true(barrier->start == 4236 && barrier->end == 4296 && barrier->layout_transitions == 1);
    analysis_close(analysis);
}

static void labels_may_be_deep_and_unbalanced(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens_label(&tokens, MARKER_LABEL_POP, NULL);
    for (int i = 0; i < 1000; i++)
        tokens_label(&tokens, MARKER_LABEL_PUSH, "level");
    tokens.pipe = COMPUTE_PIPE;
    tokens_work(&tokens, MARKER_EVENT_DISPATCH, 1, 8);
    tokens.pipe = SQTT_PIPE_GRAPHICS;
    tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 400);
    for (int i = 0; i < 998; i++)
        tokens_label(&tokens, MARKER_LABEL_POP, NULL);

    struct analysis *analysis = analyse(&tokens, 1);
    const struct analysis_label *labels = analysis->labels.items;
    assert_int_equal(analysis->events.items[0].label, ANALYSIS_NONE);
    assert_int_equal(labels[analysis->events.items[1].label].depth, 999);
    assert_true(labels[1].unclosed && !labels[2].unclosed);
    assert_int_equal(labels[0].end - labels[0].start, 400);
    assert_defect(analysis, "labels that end but began before the trace");
    assert_defect(analysis, "still open when the trace ends: 2");
    analysis_close(analysis);
}

static void dispatches_keep_their_waves_when_markers_run_ahead(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens.pipe = COMPUTE_PIPE;
    for (int i = 0; i < 3; i++)
        tokens_event(&tokens, MARKER_EVENT_DISPATCH);
    /* The fourth has no marker. */
    for (uint64_t i = 1; i <= 4; i++) {
        tokens_launch(&tokens, 0x800000000000 - i * 0x100);
        run_wave(&tokens, 100 * i);
    }

    struct analysis *analysis = analyse(&tokens, 1);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(analysis->events.items[i].work.wave_cycles, 100 * (i + 1));
        assert_false(analysis->events.items[i].inferred);
    }
    assert_string_equal(analysis->queues.items[0].name, "compute1");
    assert_int_equal(analysis->unattributed.wave_cycles, 400);
    assert_int_equal(analysis->engines.items[0].figures.start_pcs.count, 4);
    assert_int_equal(analysis->engines.items[0].figures.start_pcs.items[0], 0x7FFFFFFFFC00);
    analysis_close(analysis);
}

static void draws_follow_the_first_stage_until_a_barrier_settles_them(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 4);
    for (int i = 0; i < 3; i++)
        tokens_event(&tokens, MARKER_EVENT_DRAW);
    run_wave(&tokens, 100);
    tokens_work_passed(&tokens, 0);
    tokens_work_passed(&tokens, 1);
    tokens_work_passed(&tokens, 1);
    run_wave(&tokens, 200);
    tokens_work_passed(&tokens, 0);
    /* The last of the three never runs, as under a false predicate. */
    tokens_barrier(&tokens, 4);
    tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 300);

    struct analysis *analysis = analyse(&tokens, 1);
    const uint64_t expected[] = {4, 100, 200, 0, 300};
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
        assert_int_equal(analysis->events.items[i].work.wave_cycles, expected[i]);
    analysis_close(analysis);
}

static void a_dispatch_beside_a_running_draw_is_inferred(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens_event(&tokens, MARKER_EVENT_DRAW);
    tokens_wave_start(&tokens, 5, 5);
    tokens_work_passed(&tokens, 0);
    tokens_work(&tokens, MARKER_EVENT_DISPATCH, 1, 8);
    tokens_wave_end(&tokens, 5, 5);

    struct analysis *analysis = analyse(&tokens, 1);
    assert_true(analysis->events.items[1].inferred);
    analysis_close(analysis);
}

static void a_launch_passes_over_a_copy_that_was_drawn(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 4);
    tokens_event(&tokens, MARKER_EVENT_COPY_IMAGE);
    run_wave(&tokens, 100);
    tokens_event(&tokens, MARKER_EVENT_DISPATCH);
    tokens_launch(&tokens, 0x100);
    run_wave(&tokens, 200);
    /* The driver's indirect dispatches have no size either. */
    tokens_event(&tokens, MARKER_EVENT_COPY_IMAGE);
    tokens_event(&tokens, MARKER_EVENT_DRAW);
    tokens_launch(&tokens, 0x200);
    run_wave(&tokens, 300);

    struct analysis *analysis = analyse(&tokens, 1);
    const uint64_t expected[] = {4, 100, 200, 300, 0};
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
        assert_int_equal(analysis->events.items[i].work.wave_cycles, expected[i]);
    analysis_close(analysis);
}

static void engines_share_one_time_base_and_a_short_one_is_truncated(void **state)
{
    (void)state;
    struct tokens engines[] = {begin(), begin()};
    tokens_wait(&engines[1], 600);
    for (uint32_t i = 0; i < 2; i++) {
        tokens_work(&engines[i], MARKER_EVENT_DRAW, 1 + i, 100);
        tokens_event(&engines[i], MARKER_EVENT_DRAW);
        tokens_wave_start(&engines[i], 1, 1);
    }
    tokens_wave_end(&engines[1], 1, 1);
    tokens_work(&engines[1], MARKER_EVENT_DRAW, 1, 100);

    struct analysis *analysis = analyse(engines, 2);
    const struct analysis_event *events = analysis->events.items;
    assert_int_equal(analysis->events.count, 3);
    assert_true(events[0].end - events[0].start == 100 && events[0].work.waves == 3);
    assert_true(!events[0].incomplete && events[1].incomplete && events[2].incomplete);
    assert_true(analysis->engines.items[0].truncated && !analysis->engines.items[1].truncated);
    assert_defect(analysis, "engine 0 is truncated");
    analysis_close(analysis);
}

static void engines_whose_clocks_drift_apart_meet_at_each_event(void **state)
{
    (void)state;
    struct tokens engines[] = {begin(), begin(), begin()};
    const uint64_t pauses[] = {1000000, 1002000, 998000};
    for (size_t i = 0; i < ARRAY_LENGTH(engines); i++) {
        tokens_work(&engines[i], MARKER_EVENT_DRAW, 1, 100);
        tokens_wait(&engines[i], pauses[i]);
        tokens_work(&engines[i], MARKER_EVENT_DRAW, 1, 100);
    }

    struct analysis *analysis = analyse(engines, ARRAY_LENGTH(engines));
    const struct analysis_event *events = analysis->events.items;
    assert_int_equal(events[1].start - events[0].end, pauses[0]);
    assert_int_equal(events[1].end - events[1].start, 100);
    analysis_close(analysis);
}

static void ending_inside_a_command_buffer_is_truncation_unless_it_is_empty(void **state)
{
    (void)state;
    for (int has_event = 0; has_event < 2; has_event++) {
        struct tokens tokens = begin();
        tokens_commands_start(&tokens);
        if (has_event)
            tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 8);
        struct analysis *analysis = analyse(&tokens, 1);
        assert_int_equal(analysis->engines.items[0].truncated, has_event);
        analysis_close(analysis);
    }
}

static void waves_after_a_loss_get_no_guessed_event(void **state)
{
    (void)state;
    struct tokens engines[] = {begin(), begin()};
    for (int i = 0; i < 3; i++)
        tokens_work(&engines[1], MARKER_EVENT_DRAW, 1, 100);
    tokens_work(&engines[0], MARKER_EVENT_DRAW, 1, 100);
    tokens_marker(&engines[0], (uint32_t[]){0}, 1);
    tokens_loss(&engines[0]);
    tokens_marker(&engines[0], (uint32_t[]){0, 0, 0}, 3);
    tokens_work_passed(&engines[0], 0);
    run_wave(&engines[0], 100);
    engines[0].event_count++;
    tokens_work(&engines[0], MARKER_EVENT_DRAW, 5, 100);

    struct analysis *analysis = analyse(engines, 2);
    const struct analysis_event *events = analysis->events.items;
    assert_true(events[0].work.waves == 2 && events[1].work.waves == 1 && events[1].incomplete);
    assert_true(events[2].work.waves == 6 && !events[2].incomplete);
    assert_int_equal(analysis->unattributed.waves, 1);
    assert_false(analysis->engines.items[0].truncated);
    assert_defect(analysis, "engine 0 lost packets");
    analysis_close(analysis);
}

static void another_programs_waves_do_not_prolong_the_last_event(void **state)
{
    (void)state;
    const enum marker_event types[] = {MARKER_EVENT_DRAW, MARKER_EVENT_DISPATCH};
    struct tokens tokens = begin();
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
        tokens_commands_start(&tokens);
        tokens_work(&tokens, types[i], 1, 100);
        tokens_commands_end(&tokens);
        tokens_wait(&tokens, 2000);
        run_wave(&tokens, 100); /* a late one of its own */
        tokens_wait(&tokens, 2000000);
        tokens_work_passed(&tokens, 1);
        tokens_wait(&tokens, 2000000);
        run_wave(&tokens, 300);
        run_wave(&tokens, 300);
    }
    /* A draw that has not passed yet may wait for any time, and so may one in an open buffer. */
    tokens_commands_start(&tokens);
    tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 100);
    tokens_wait(&tokens, 2000000);
    run_wave(&tokens, 100);
    tokens_event(&tokens, MARKER_EVENT_DRAW);
    tokens_commands_end(&tokens);
    tokens_wait(&tokens, 2000000);
    run_wave(&tokens, 100);

    struct analysis *analysis = analyse(&tokens, 1);
    const struct analysis_event *events = analysis->events.items;
    assert_int_equal(events[0].end - events[0].start, 2200);
    assert_int_equal(events[1].end - events[1].start, 2200);
    assert_true(events[2].work.waves == 2 && events[3].work.waves == 1);
    assert_int_equal(analysis->unattributed.wave_cycles, 1200);
    analysis_close(analysis);
}

static void an_event_may_have_more_instructions_than_a_sample_holds(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 8);
    for (int i = 0; i < 70000; i++)
        tokens_instruction(&tokens, 0, SQTT_CATEGORY_VALU);
    tokens_wave_start(&tokens, TOKENS_TRACED_UNIT, 0);
    for (int i = 0; i < 65000; i++)
        tokens_instruction(&tokens, 0, SQTT_CATEGORY_VALU);

    struct analysis *analysis = analyse(&tokens, 1);
    assert_int_equal(analysis->events.items[0].work.instructions[SQTT_CATEGORY_VALU], 135001);
    assert_int_equal(analysis->events.items[0].work.traced_waves, 2);
    analysis_close(analysis);
}

/* RADV gives the threads of its own dispatches, and the rays of a trace. */
static void only_a_dispatch_call_has_workgroups(void **state)
{
    (void)state;
    const uint32_t types[] = {MARKER_EVENT_DISPATCH, MARKER_EVENT_COPY_IMAGE,
                              MARKER_EVENT_TRACE_RAYS};
    struct tokens tokens = begin();
    for (uint32_t i = 0; i < ARRAY_LENGTH(types); i++)
        tokens_marker(&tokens, (uint32_t[]){types[i] << 7 | 1u << 31, 1, i, 4096, 1, 1}, 6);

    struct analysis *analysis = analyse(&tokens, 1);
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
        assert_int_equal(analysis->events.items[i].has_groups, i == 0);
    analysis_close(analysis);
}

static void a_stream_must_open_as_its_generation_does(void **state)
{
    (void)state;
    struct tokens engines[] = {begin(), tokens_begin(level == GFX12 ? GFX11 : GFX12)};
    struct analysis *analysis = analyse(engines, 2);
    assert_defect(analysis, "engine 1 does not open as");
    assert_null(strstr(analysis->defects.items[0], "engine 0"));
    analysis_close(analysis);
}

static void an_eventless_capture_is_explained(void **state)
{
    (void)state;
    struct tokens streams[] = {{.level = level}, begin(), begin(), begin(), begin()};
    run_wave(&streams[2], 8);
    /* ROCm's signature and its data, which would read as a draw. */
    tokens_marker(&streams[4], (uint32_t[]){0x434F5200, 0, 0, 0}, 4);
    run_wave(&streams[4], 8);
    tokens_barrier(&streams[3], 8);
    const char *causes[] = {"holds no tokens", "ran nothing", "nothing marked", "hold no draw",
                            "no marker is"};
    for (size_t i = 0; i < ARRAY_LENGTH(causes); i++) {
        struct analysis *analysis = analyse(&streams[i], 1);
        assert_defect(analysis, causes[i]);
        analysis_close(analysis);
    }
}

static void a_damaged_file_is_refused_but_can_be_salvaged(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    for (int i = 0; i < 10; i++)
        tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 8);
    int fd = write_rgp(&tokens, 1);
    assert_int_equal(ftruncate(fd, lseek(fd, 0, SEEK_END) - 200), 0);

    struct analysis *analysis;
    assert_int_equal(analysis_open(path_of(fd), &analysis, &error), -EBADMSG);
    assert_non_null(strstr(error.text, "offset "));
    assert_int_equal(analysis_salvage(path_of(fd), &analysis, &error), 0);
    assert_true(analysis->damaged);
    assert_in_range(analysis->events.count, 5, 9);
    analysis_close(analysis);
    close(fd);
}

static void add_random_work(struct tokens *tokens, uint64_t *seed, bool *runs)
{
    tokens->pipe = random_below(seed, 3);
    uint32_t place = random_below(seed, 4 * TOKENS_SLOTS), slot = place % TOKENS_SLOTS;
    switch (random_below(seed, 16)) {
    case 0:
        tokens_event(tokens, tokens->pipe ? MARKER_EVENT_DISPATCH : MARKER_EVENT_DRAW);
        break;
    case 1:
        tokens_launch(tokens, 0x100);
        break;
    case 2:
        tokens_work_passed(tokens, random_below(seed, 3));
        break;
    case 3:
        if (random_below(seed, 8) == 0)
            tokens_loss(tokens);
        break;
    case 4:
    case 5:
        tokens_instruction(tokens, slot, SQTT_CATEGORY_SALU);
        break;
    case 6:
    case 7:
        tokens_wait(tokens, (uint64_t)random_below(seed, 1u << random_below(seed, 16)) * 4);
        break;
    default:
        (runs[place] ? tokens_wave_end : tokens_wave_start)(tokens, place / TOKENS_SLOTS, slot);
        runs[place] = !runs[place];
    }
}

static void every_wave_is_counted_once(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;
        struct tokens engines[] = {begin(), begin(), begin()};
        for (size_t i = 0; i < ARRAY_LENGTH(engines); i++) {
            bool runs[4 * TOKENS_SLOTS] = {0};
            for (uint32_t left = 500 + random_below(&seed, 2000); left > 0; left--)
                add_random_work(&engines[i], &seed, runs);
        }

        struct analysis *analysis = analyse(engines, ARRAY_LENGTH(engines));
        struct analysis_work by_event = analysis->unattributed, by_engine = {0};
        for (size_t i = 0; i < analysis->events.count; i++) {
            const struct analysis_event *event = &analysis->events.items[i];
            assert_in_range(event->start, analysis->start, event->end);
            assert_in_range(event->end, event->start, analysis->end);
            assert_true(event->work.wave_cycles <= event->work.waves * (event->end - event->start));
            analysis_work_add(&by_event, &event->work);
        }
        for (size_t i = 0; i < analysis->engines.count; i++) {
            const struct analysis_engine *engine = &analysis->engines.items[i];
            double area = 0;
            for (size_t bin = 0; bin < analysis->bin_count; bin++)
                area += engine->occupancy[bin] * (double)analysis->bin_cycles;
            assert_in_range(10000 * area / (double)engine->figures.work.wave_cycles, 9999, 10000);
            analysis_work_add(&by_engine, &engine->figures.work);
        }
        assert_memory_equal(&by_event, &by_engine, sizeof(by_event));
        analysis_close(analysis);
    }
}

static void the_timeline_shows_when_waves_ran(void **state)
{
    (void)state;
    struct tokens tokens = begin();
    tokens_work(&tokens, MARKER_EVENT_DRAW, 6, 1 << 20);
    tokens_wait(&tokens, 1 << 20);
    tokens_work(&tokens, MARKER_EVENT_DRAW, 2, 1 << 20);

    struct analysis *analysis = analyse(&tokens, 1);
    assert_true(analysis->bin_cycles == 2048 && analysis->bin_count == 1536);
    const float expected[] = {6, 0, 2};
    for (size_t bin = 0; bin < analysis->bin_count; bin++)
        assert_float_equal(analysis->engines.items[0].occupancy[bin], expected[bin / 512], 0);
    analysis_close(analysis);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_gives_its_events_labels_and_barriers),
        cmocka_unit_test(labels_may_be_deep_and_unbalanced),
        cmocka_unit_test(dispatches_keep_their_waves_when_markers_run_ahead),
        cmocka_unit_test(draws_follow_the_first_stage_until_a_barrier_settles_them),
        cmocka_unit_test(a_dispatch_beside_a_running_draw_is_inferred),
        cmocka_unit_test(a_launch_passes_over_a_copy_that_was_drawn),
        cmocka_unit_test(engines_share_one_time_base_and_a_short_one_is_truncated),
        cmocka_unit_test(engines_whose_clocks_drift_apart_meet_at_each_event),
        cmocka_unit_test(ending_inside_a_command_buffer_is_truncation_unless_it_is_empty),
        cmocka_unit_test(waves_after_a_loss_get_no_guessed_event),
        cmocka_unit_test(another_programs_waves_do_not_prolong_the_last_event),
        cmocka_unit_test(an_event_may_have_more_instructions_than_a_sample_holds),
        cmocka_unit_test(only_a_dispatch_call_has_workgroups),
        cmocka_unit_test(a_stream_must_open_as_its_generation_does),
        cmocka_unit_test(an_eventless_capture_is_explained),
        cmocka_unit_test(a_damaged_file_is_refused_but_can_be_salvaged),
        cmocka_unit_test(every_wave_is_counted_once),
        cmocka_unit_test(the_timeline_shows_when_waves_ran),
    };
    int failures = 0;
    for (level = GFX9; level <= GFX12; level++)
        failures += cmocka_run_group_tests_name(gfx_level_name(level), tests, NULL, NULL);
    return failures;
}
