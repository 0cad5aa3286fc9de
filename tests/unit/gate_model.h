/* SPDX-License-Identifier: MIT */
/* Seeded synthetic captures, to count how often `diff` is wrong. */
#pragma once

#include "reader/compare.h"

#define MODEL_FRAMES 100
#define MODEL_THRESHOLD 0.1

/* A row takes 1 ms with 3% of noise, at a level that varies by 1% from capture to capture. The
 * fields change that, and 0 leaves each out. */
struct workload {
    const char *name;
    unsigned rows;        /* that do this work; 4 if not given */
    unsigned steady_rows; /* beside them; 1 if not given */
    double noise;         /* more of it: the standard deviation of the logarithm */
    double tail;          /* times have a Pareto distribution of this index */
    /* This share of the frames takes `spike_from` to `spike_to` times as long. */
    double spikes, spike_from, spike_to;
    /* The row does its work in every `period`th frame, or at random in the share `works`. The other
     * frames take `idle` ms, as from a cache, or lack the row. */
    unsigned period;
    double works, idle;
    double scene;  /* the scene grows by this share from the first frame to the last */
    double wander; /* the standard deviation of a clock that drifts in each capture */
};

/* With a `stride`, the first row has a regression. It adds twice the threshold to that row's cost,
 * all of it in one of each `stride` frames that do the work. profile_finish() the result. */
struct profile model_capture(const struct workload *workload, uint64_t seed, unsigned stride);

struct gate_rates {
    double slower, failing; /* percent; a pair also fails if it cannot be judged */
};

struct gate_rates model_gate_rates(const struct workload *workload, unsigned stride, uint64_t seed,
                                   unsigned pairs);
