/* SPDX-License-Identifier: MIT */
/* The gate's verdicts on seeded pairs of captures. bench/gate.c has more workloads and pairs. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gate_model.h"

#define MILLISECOND 1e6
#define PAIRS 100

static const struct {
    struct workload workload;
    /* A regression is `slower` if it is in one of `slower_stride` frames. In one of
     * `failing_stride` it may also be one that cannot be judged. */
    unsigned slower_stride, failing_stride;
} cases[] = {
    {{.name = "steady"}, 8, 10},
    {{.name = "noisy", .noise = 0.1}, 4, 10},
    {{.name = "long tail", .tail = 6}, 2, 4},
    {{.name = "cached", .works = 0.5, .idle = 0.005}, 2, 4},
    {{.name = "mostly cached", .period = 5, .idle = 0.005}, 2, 10},
    {{.name = "spiky", .spikes = 0.1, .spike_from = 3, .spike_to = 3}, 1, 4},
    {{.name = "large spikes", .spikes = 0.02, .spike_from = 10, .spike_to = 30}, 1, 4},
    {{.name = "rare", .period = 20}, 1, 4},
    {{.name = "rare at random", .works = 0.15}, 1, 4},
    {{.name = "drifting", .scene = 2, .wander = 0.02}, 1, 4},
};

/* So few pairs are too few for a rate near 1%, so the rate is that of all workloads together. */
static void unchanged_pairs_pass(void **state)
{
    (void)state;
    double sum = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        double failing = model_gate_rates(&cases[i].workload, 0, i, 2 * PAIRS).failing;
        if (failing > 2)
            fail_msg("%s: %.1f%% fail", cases[i].workload.name, failing);
        sum += failing;
    }
    size_t count = ARRAY_LENGTH(cases);
    assert_true(sum / (double)count <= 0.5);
}

static void regressions_are_caught(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const struct workload *workload = &cases[i].workload;
        double slower = model_gate_rates(workload, cases[i].slower_stride, i, PAIRS).slower;
        double failing = model_gate_rates(workload, cases[i].failing_stride, i, PAIRS).failing;
        if (slower < 95 || failing < 95)
            fail_msg("%s: %.0f%% are slower, and %.0f%% fail", workload->name, slower, failing);
    }
}

static void steady_rows_do_not_blunt_the_test_of_another(void **state)
{
    (void)state;
    assert_true(model_gate_rates(&(struct workload){.rows = 100}, 8, 1, 10).slower == 100);
}

static void the_risk_is_shared_among_noisy_rows(void **state)
{
    (void)state;
    const struct workload workload = {.rows = 100, .works = 0.5, .idle = 0.005};
    assert_true(model_gate_rates(&workload, 0, 1, 20).failing == 0);
}

static enum verdict verdict_of_first_label(struct profile profiles[2], char obstacle[256])
{
    struct comparison comparison;
    const struct comparison_limits limits = {.threshold = 100 * MODEL_THRESHOLD};
    assert_int_equal(comparison_init(&comparison, profiles, &limits, &(struct error){0}), 0);
    enum verdict verdict = comparison.rows.items[1].verdict;
    snprintf(obstacle, sizeof(comparison.obstacle), "%s", comparison.obstacle);
    free(comparison.rows.items);
    return verdict;
}

static void corrected_and_fitted_times_are_allowed_for(void **state)
{
    (void)state;
    const struct workload workload = {0};
    struct profile profiles[2] = {model_capture(&workload, 1, 0), model_capture(&workload, 2, 1)};
    char obstacle[256];
    assert_int_equal(verdict_of_first_label(profiles, obstacle), VERDICT_SLOWER);

    profiles[1].correction.kind = CORRECTION_CALIBRATED;
    profiles[1].events.items[0].removed = (int64_t)(MODEL_FRAMES * MILLISECOND);
    assert_int_equal(verdict_of_first_label(profiles, obstacle), VERDICT_UNJUDGED);
    assert_non_null(strstr(obstacle, "not corrected in the same way"));

    for (size_t side = 0; side < 2; side++) {
        double *uncertainties =
            calloc(names_end(&profiles[side].names[DIMENSION_LABEL]), sizeof(*uncertainties));
        assert_non_null(uncertainties);
        uncertainties[1] = MODEL_THRESHOLD * MODEL_FRAMES * MILLISECOND;
        profiles[side].correction.kind = CORRECTION_FITTED;
        profiles[side].correction.uncertainties[DIMENSION_LABEL] = uncertainties;
    }
    assert_int_equal(verdict_of_first_label(profiles, obstacle), VERDICT_UNCLEAR);
    profile_finish(&profiles[0]);
    profile_finish(&profiles[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unchanged_pairs_pass),
        cmocka_unit_test(regressions_are_caught),
        cmocka_unit_test(steady_rows_do_not_blunt_the_test_of_another),
        cmocka_unit_test(the_risk_is_shared_among_noisy_rows),
        cmocka_unit_test(corrected_and_fitted_times_are_allowed_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
