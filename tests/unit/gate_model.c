/* SPDX-License-Identifier: MIT */
#include "gate_model.h"

#include <math.h>
#include <stdlib.h>

#include "unit.h"

#define MILLISECOND 1e6
/* The share of the clock's drift that is left one frame later. */
#define DRIFT_MEMORY 0.97

static double uniform(uint64_t *random)
{
    return ((double)(random_next(random) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *random)
{
    double radius = sqrt(-2 * log(uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

static bool does_work(const struct workload *workload, unsigned frame, uint64_t *random)
{
    if (workload->period)
        return frame % workload->period == 1;
    return workload->works == 0 || uniform(random) < workload->works;
}

static double working_time(const struct workload *workload, unsigned frame, uint64_t *random)
{
    double time = 1 + workload->scene * frame / MODEL_FRAMES;
    if (workload->tail > 0)
        time *= pow(uniform(random), -1 / workload->tail);
    if (uniform(random) < workload->spikes)
        time *=
            workload->spike_from + (workload->spike_to - workload->spike_from) * uniform(random);
    return time;
}

static void fill_row(double times[MODEL_FRAMES], const struct workload *workload, unsigned stride,
                     uint64_t *random)
{
    unsigned working[MODEL_FRAMES], count = 0;
    double noise = hypot(0.03, workload->noise), total = 0, working_total = 0;
    for (unsigned frame = 0; frame < MODEL_FRAMES; frame++) {
        bool works = does_work(workload, frame, random);
        times[frame] = works ? working_time(workload, frame, random) : workload->idle;
        times[frame] *= exp(noise * normal(random));
        total += times[frame];
        if (works) {
            working[count++] = frame;
            working_total += times[frame];
        }
    }
    unsigned slowed = stride ? (count + stride - 1) / stride : 0;
    for (unsigned i = 0; i < slowed; i++) {
        unsigned pick = i + (unsigned)(random_next(random) % (count - i));
        times[working[pick]] *= 1 + 2 * MODEL_THRESHOLD * total / working_total * count / slowed;
        working[pick] = working[i];
    }
}

struct profile model_capture(const struct workload *workload, uint64_t seed, unsigned stride)
{
    unsigned like = workload->rows ? workload->rows : 4;
    unsigned rows = like + (workload->steady_rows ? workload->steady_rows : 1);
    double(*times)[MODEL_FRAMES] = calloc(rows, sizeof(*times));
    assert_non_null(times);
    for (unsigned row = 0; row < rows; row++)
        fill_row(times[row], row < like ? workload : &(struct workload){0}, row ? 0 : stride,
                 &seed);

    struct profile profile = {.source = "model", .ticks_per_us = 1000};
    for (unsigned row = 0; row < rows; row++) {
        names_add_number(&profile.names[DIMENSION_LABEL], row);
        names_add_number(&profile.names[DIMENSION_PIPELINE], row);
    }
    double level = 0.01 * normal(&seed), drift = workload->wander * normal(&seed);
    int64_t now = 0;
    for (unsigned frame = 0; frame < MODEL_FRAMES; frame++) {
        drift = DRIFT_MEMORY * drift +
                workload->wander * sqrt(1 - DRIFT_MEMORY * DRIFT_MEMORY) * normal(&seed);
        double scale = exp(level + drift) * MILLISECOND;
        uint32_t frame_name = profile_add_frame(&profile, frame);
        for (unsigned row = 0; row < rows; row++) {
            int64_t ticks = (int64_t)(times[row][frame] * scale);
            struct profile_event event = {
                .start = now,
                .end = now + ticks,
                .time = ticks,
                .name[DIMENSION_FRAME] = frame_name,
                .name[DIMENSION_LABEL] = row + 1,
                .name[DIMENSION_PIPELINE] = row + 1,
                .commands = 1,
                .timed = true,
            };
            now += ticks;
            assert_true(ticks == 0 || ARRAY_APPEND(&profile.events, event));
        }
    }
    free(times);
    return profile;
}

struct gate_rates model_gate_rates(const struct workload *workload, unsigned stride, uint64_t seed,
                                   unsigned pairs)
{
    unsigned slower = 0, failing = 0;
    for (unsigned pair = 0; pair < pairs; pair++) {
        struct profile profiles[2];
        for (unsigned side = 0; side < 2; side++)
            profiles[side] = model_capture(workload, random_next(&seed), side ? stride : 0);
        struct comparison comparison;
        const struct comparison_limits limits = {.threshold = 100 * MODEL_THRESHOLD};
        assert_int_equal(comparison_init(&comparison, profiles, &limits, &(struct error){0}), 0);
        bool is_slower = false;
        for (size_t i = 0; i < comparison.rows.count; i++)
            is_slower |= comparison.rows.items[i].verdict == VERDICT_SLOWER;
        slower += is_slower;
        failing += is_slower || comparison.obstacle[0];
        free(comparison.rows.items);
        profile_finish(&profiles[0]);
        profile_finish(&profiles[1]);
    }
    return (struct gate_rates){.slower = 100.0 * slower / pairs,
                               .failing = 100.0 * failing / pairs};
}
