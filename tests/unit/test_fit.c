/* SPDX-License-Identifier: MIT */
/* The fit, on frames of commands with known costs that are cut into runs at random. */
#include "unit.h"

#include <math.h>

#include "reader/fit.h"

#define COMMANDS 40
#define MAX_FRAMES 300
#define TIMESTAMP_NS 2000

struct experiment {
    uint32_t frames, interval;
    double noise;        /* each command's cost varies by up to this share */
    uint32_t stall_rate; /* one run in so many is held up for a millisecond */
    uint32_t glued;      /* no run ever ends before a command up to this one */
};

static uint64_t random_state;
static double costs_ns[COMMANDS];
static uint32_t unknowns[COMMANDS];
static struct fit_equation equations[MAX_FRAMES * COMMANDS];

static double random_share(void)
{
    return random_below(&random_state, 2000001) / 1e6 - 1;
}

static struct fit run(uint64_t seed, struct experiment experiment)
{
    random_state = seed;
    for (uint32_t i = 0; i < COMMANDS; i++) {
        unknowns[i] = i;
        costs_ns[i] = 1000 + random_below(&random_state, 20000);
    }
    size_t count = 0;
    for (uint32_t frame = 0; frame < experiment.frames; frame++) {
        for (uint32_t i = 0; i < COMMANDS; i++) {
            if (i == 0 ||
                (i > experiment.glued && random_below(&random_state, experiment.interval) == 0)) {
                bool stalls =
                    experiment.stall_rate && !random_below(&random_state, experiment.stall_rate);
                equations[count++] = (struct fit_equation){
                    .unknowns = &unknowns[i], .time_ns = TIMESTAMP_NS + (stalls ? 1e6 : 0)};
            }
            equations[count - 1].count++;
            equations[count - 1].time_ns += costs_ns[i] * (1 + experiment.noise * random_share());
        }
    }
    struct fit fit;
    assert_int_equal(fit_solve(&fit, COMMANDS, equations, count), 0);
    return fit;
}

/* However few the samples, each group's sum is right, and so no cost is split by a guess. */
static void exact_times_give_exact_groups(void **state)
{
    (void)state;
    int with_joint_groups = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct experiment experiment = {
            .frames = 30 + (uint32_t)seed, .interval = 16, .glued = (uint32_t)seed % 3};
        struct fit fit = run(seed, experiment);
        assert_true(fabs(fit.timestamp_ns - TIMESTAMP_NS) < 0.01);
        assert_int_equal(fit.groups[0], fit.groups[experiment.glued]);
        double errors_ns[COMMANDS] = {0};
        for (uint32_t i = 0; i < COMMANDS; i++)
            errors_ns[fit.groups[i]] += fit.costs_ns[i] - costs_ns[i];
        for (uint32_t group = 0; group < fit.group_count; group++)
            assert_true(fabs(errors_ns[group]) < 0.01);
        assert_true(seed < 170 || fit.group_count == COMMANDS - experiment.glued);
        with_joint_groups += fit.group_count < COMMANDS - experiment.glued;
        fit_finish(&fit);
    }
    assert_true(with_joint_groups > 10);
}

static void uncertainties_cover_the_truth(void **state)
{
    (void)state;
    int covered = 0, tight = 0, trials = 50 * COMMANDS;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct fit fit =
            run(seed, (struct experiment){.frames = MAX_FRAMES, .interval = 12, .noise = 0.1});
        assert_int_equal(fit.group_count, COMMANDS);
        for (uint32_t i = 0; i < COMMANDS; i++) {
            double standard_error = sqrt(fit.covariance[(size_t)fit.groups[i] * (COMMANDS + 1)]);
            covered += fabs(fit.costs_ns[i] - costs_ns[i]) < 2 * standard_error;
            tight += fabs(fit.costs_ns[i] - costs_ns[i]) < standard_error / 2;
        }
        fit_finish(&fit);
    }
    assert_true(covered > 0.95 * trials);
    assert_true(tight < 0.6 * trials);
}

static void stalls_do_not_pull_the_costs_far(void **state)
{
    (void)state;
    double squares = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct fit fit =
            run(seed, (struct experiment){.frames = MAX_FRAMES, .interval = 12, .stall_rate = 300});
        for (uint32_t i = 0; i < COMMANDS; i++)
            squares += pow(fit.costs_ns[i] - costs_ns[i], 2);
        fit_finish(&fit);
    }
    assert_true(sqrt(squares / (20 * COMMANDS)) < 3000);
}

/* With a timestamp after every command, or after none, its cost cannot be told from theirs. */
static void a_singular_system_invents_nothing(void **state)
{
    (void)state;
    struct fit fit = run(1, (struct experiment){.frames = 50, .interval = 1});
    assert_true(fit.timestamp_ns == 0);
    assert_int_equal(fit.group_count, COMMANDS);
    assert_true(fabs(fit.costs_ns[7] - costs_ns[7] - TIMESTAMP_NS) < 0.01);
    fit_finish(&fit);

    fit = run(1, (struct experiment){.frames = 50, .interval = 1, .glued = COMMANDS});
    assert_true(fit.timestamp_ns == 0);
    assert_int_equal(fit.group_count, 1);
    fit_finish(&fit);

    fit = run(1, (struct experiment){.frames = 1, .interval = 8});
    assert_null(fit.covariance);
    fit_finish(&fit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_times_give_exact_groups),
        cmocka_unit_test(uncertainties_cover_the_truth),
        cmocka_unit_test(stalls_do_not_pull_the_costs_far),
        cmocka_unit_test(a_singular_system_invents_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
