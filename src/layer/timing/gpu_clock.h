/* SPDX-License-Identifier: MIT */
/* Puts a device's timestamps, which may wrap within seconds, on one time line. The CPU's clock
 * tells how many wraps lie between submissions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gpu_clock {
    double tick_ns;
    uint64_t mask;
    uint64_t cpu_origin_ns;

    bool has_origin;
    uint64_t origin; /* in unwrapped ticks, as are all below */
    /* The last timestamp read, and a CPU time by which it had been written. */
    uint64_t latest, latest_seen_ns;
};

/* One queue's timestamps, in the order in which they were written. Zero-initialise it. */
struct gpu_clock_track {
    bool has_last;
    uint64_t last;
    uint64_t submitted_ns, seen_ns;
    bool starts_submission;
};

/* Times count from `cpu_origin_ns`, or a little before it. */
void gpu_clock_init(struct gpu_clock *clock, double tick_ns, uint32_t valid_bits,
                    uint64_t cpu_origin_ns);

/* The timestamps that follow were written between these two CPU times. */
void gpu_clock_begin_submission(struct gpu_clock_track *track, uint64_t submitted_ns,
                                uint64_t seen_ns);

/* Nanoseconds. Negative only if queues do not share a counter. */
int64_t gpu_clock_read(struct gpu_clock *clock, struct gpu_clock_track *track, uint64_t ticks);
