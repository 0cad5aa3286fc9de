/* SPDX-License-Identifier: MIT */
/* How often the gate is wrong, over seeded pairs of captures. docs/performance.md gives the rates
 * that `test_compare PAIRS` prints. */
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reader/compare.h"

#define FRAMES 100
#define ROWS 4
#define THRESHOLD 0.1
#define MILLISECOND 1e6

static unsigned pair_count = 200;
static bool prints_rates;

struct run {
    uint64_t random;
    double level; /* of the whole run, as another temperature gives */
    double drift;
};

static double uniform(struct run *run)
{
    return ((double)(random_next(&run->random) >> 11) + 0.5) / 0x1p53;
}

static double normal(struct run *run)
{
    double radius = sqrt(-2 * log(uniform(run)));
    return radius * cos(2 * M_PI * uniform(run));
}

/* Each gives a row's milliseconds in one frame, before noise; 0 if it does not run. */
static double steady(struct run *run, unsigned frame)
{
    (void)run, (void)frame;
    return 1;
}

static double noisy(struct run *run, unsigned frame)
{
    (void)frame;
    return exp(0.08 * normal(run));
}

static double cached(struct run *run, unsigned frame)
{
    (void)frame;
    return uniform(run) < 0.06 ? 0.005 : 1;
}

static double mostly_cached(struct run *run, unsigned frame)
{
    (void)run;
    return frame % 5 == 0 ? 1 : 0.005;
}

static double spiky(struct run *run, unsigned frame)
{
    (void)frame;
    return uniform(run) < 0.04 ? 2 + 8 * uniform(run) : 1;
}

static double seldom_very_spiky(struct run *run, unsigned frame)
{
    (void)frame;
    return uniform(run) < 0.02 ? 20 : 1;
}

static double rare(struct run *run, unsigned frame)
{
    (void)run;
    return frame % 10 == 3 ? 5 : 0;
}

static double rare_at_random(struct run *run, unsigned frame)
{
    (void)frame;
    return uniform(run) < 0.15 ? 5 : 0;
}

/* The scene changes alike in both runs, and the clocks wander apart. */
static double drifting(struct run *run, unsigned frame)
{
    return (1 + 2.0 * frame / FRAMES) * exp(run->drift);
}

struct workload {
    const char *name;
    double (*time)(struct run *run, unsigned frame);
    /* In a regression of some frames only, one in this many of those that do the work has it all.
     * 0 where that would leave too few frames to tell it from spikes. */
    unsigned some_frames;
};

/* Every row does the workload, and a regression is in the first. It adds twice the threshold to the
 * row's cost per frame, spread over one in `stride` of the frames that do the work. */
static struct profile capture(const struct workload *workload, uint64_t seed, unsigned stride)
{
    struct profile profile = {.source = "model", .ticks_per_us = 1000};
    struct run run = {.random = seed};
    run.level = exp(0.01 * normal(&run));
    int64_t now = 0;
    for (unsigned frame = 0, worked = 0; frame < FRAMES; frame++) {
        run.drift = 0.97 * run.drift + 0.005 * normal(&run);
        uint32_t frame_name = profile_add_frame(&profile, frame);
        for (unsigned row = 0; row < ROWS; row++) {
            double time = workload->time(&run, frame) * run.level * exp(0.03 * normal(&run));
            if (row == 0 && stride > 0 && time > 0.1 && worked++ % stride == 0)
                time *= 1 + 2 * THRESHOLD * stride;
            int64_t ticks = (int64_t)(time * MILLISECOND);
            struct profile_event event = {
                .start = now,
                .end = now + ticks,
                .time = ticks,
                .name[DIMENSION_FRAME] = frame_name,
                .name[DIMENSION_LABEL] = names_add_number(&profile.names[DIMENSION_LABEL], row),
                .name[DIMENSION_PIPELINE] =
                    names_add_number(&profile.names[DIMENSION_PIPELINE], row),
                .commands = 1,
                .timed = true,
            };
            now += ticks;
            assert_true(ticks == 0 || ARRAY_APPEND(&profile.events, event));
        }
    }
    return profile;
}

/* An unchanged pair fails if the gate would not pass it. A regression is caught only by `slower`.
 */
static double percent_failing(const struct workload *workload, unsigned stride)
{
    unsigned failing = 0;
    uint64_t seeds = stride;
    for (unsigned pair = 0; pair < pair_count; pair++) {
        struct profile profiles[2];
        for (unsigned side = 0; side < 2; side++)
            profiles[side] = capture(workload, random_next(&seeds), side ? stride : 0);
        struct comparison comparison;
        const struct comparison_limits limits = {.threshold = 100 * THRESHOLD};
        assert_int_equal(comparison_init(&comparison, profiles, &limits, &(struct error){0}), 0);
        bool fails = stride == 0 && comparison.obstacle[0];
        for (size_t i = 0; i < comparison.rows.count; i++)
            fails |= comparison.rows.items[i].verdict == VERDICT_SLOWER;
        failing += fails;
        free(comparison.rows.items);
        profile_finish(&profiles[0]);
        profile_finish(&profiles[1]);
    }
    return 100.0 * failing / pair_count;
}

static void the_gate_is_seldom_wrong(void **state)
{
    (void)state;
    static const struct workload workloads[] = {
        {"steady", steady, 10},
        {"noisy", noisy, 10},
        {"cached", cached, 8},
        {"mostly cached", mostly_cached, 2},
        {"spiky", spiky, 3},
        {"rare", rare, 0},
        {"rare at random", rare_at_random, 0},
        {"very spiky", seldom_very_spiky, 3},
        {"drifting", drifting, 4},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(workloads); i++) {
        const struct workload *workload = &workloads[i];
        double unchanged = percent_failing(workload, 0), in_all = percent_failing(workload, 1);
        double in_some =
            workload->some_frames ? percent_failing(workload, workload->some_frames) : in_all;
        bool is_good = unchanged <= 1 && in_all >= 95 && in_some >= 95;
        if (prints_rates || !is_good)
            print_message(
                "%s: %.2f%% of unchanged pairs fail; caught: %.1f%%, and %.1f%% if in one "
                "frame of %u\n",
                workload->name, unchanged, in_all, in_some, MAX(workload->some_frames, 1));
        assert_true(is_good || prints_rates);
    }
}

static enum verdict verdict_of_first_label(struct profile profiles[2], char obstacle[256])
{
    struct comparison comparison;
    const struct comparison_limits limits = {.threshold = 100 * THRESHOLD};
    assert_int_equal(comparison_init(&comparison, profiles, &limits, &(struct error){0}), 0);
    enum verdict verdict = comparison.rows.items[1].verdict;
    snprintf(obstacle, sizeof(comparison.obstacle), "%s", comparison.obstacle);
    free(comparison.rows.items);
    return verdict;
}

static void corrected_and_fitted_times_are_allowed_for(void **state)
{
    (void)state;
    const struct workload workload = {.time = steady};
    struct profile profiles[2] = {capture(&workload, 1, 0), capture(&workload, 2, 1)};
    char obstacle[256];
    assert_int_equal(verdict_of_first_label(profiles, obstacle), VERDICT_SLOWER);

    profiles[1].correction.kind = CORRECTION_CALIBRATED;
    profiles[1].events.items[0].removed = (int64_t)(FRAMES * MILLISECOND);
    assert_int_equal(verdict_of_first_label(profiles, obstacle), VERDICT_UNJUDGED);
    assert_non_null(strstr(obstacle, "not corrected in the same way"));

    for (size_t side = 0; side < 2; side++) {
        double *uncertainties = calloc(ROWS + 1, sizeof(*uncertainties));
        assert_non_null(uncertainties);
        uncertainties[1] = THRESHOLD * FRAMES * MILLISECOND;
        profiles[side].correction.kind = CORRECTION_FITTED;
        profiles[side].correction.uncertainties[DIMENSION_LABEL] = uncertainties;
    }
    assert_int_equal(verdict_of_first_label(profiles, obstacle), VERDICT_UNCLEAR);
    profile_finish(&profiles[0]);
    profile_finish(&profiles[1]);
}

int main(int argc, char **argv)
{
    prints_rates = argc > 1;
    if (prints_rates)
        pair_count = (unsigned)strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gate_is_seldom_wrong),
        cmocka_unit_test(corrected_and_fitted_times_are_allowed_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
