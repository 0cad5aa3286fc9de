/* SPDX-License-Identifier: MIT */
/* Puts a device's timestamps, which may wrap within seconds, on one time line. The CPU's clock
 * tells how many wraps lie between submissions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gpu_clock {
    double tick_ns;
    uint64_t cpu_origin_ns;
    /* Once a timestamp has been read. */
    bool has_origin;
    uint64_t latest;         /* that last read, in ticks since the origin */
    uint64_t latest_seen_ns; /* a CPU time by which it had been written */
    uint64_t origin;         /* the counter's value there */
    uint64_t origin_mask;    /* the bits of that which are known */
};

/* One queue's timestamps, in the order in which they were written. Zero-initialise it. */
struct gpu_clock_track {
    uint64_t mask;
    bool has_last;
    uint64_t origin, last;
    uint64_t earliest_ns, seen_ns;
    bool starts_submission;
};

/* Times count from `cpu_origin_ns`, or a little before it. */
void gpu_clock_init(struct gpu_clock *clock, double tick_ns, uint64_t cpu_origin_ns);

/* The timestamps that follow were written between these two CPU times. */
void gpu_clock_begin_submission(struct gpu_clock_track *track, uint32_t valid_bits,
                                uint64_t earliest_ns, uint64_t seen_ns);

/* Whether that is so long that the counter may have gone round unseen between two of them. */
bool gpu_clock_may_hide_wrap(const struct gpu_clock *clock, const struct gpu_clock_track *track);

/* Nanoseconds. Negative only if queues do not share a counter. */
int64_t gpu_clock_read(struct gpu_clock *clock, struct gpu_clock_track *track, uint64_t ticks);

/* Puts a counter value that was read at `cpu_ns`, after the last timestamp, on the time line. False
 * if there is no time line yet, or if the value cannot be of the timestamps' counter. */
bool gpu_clock_place(const struct gpu_clock *clock, uint64_t ticks, uint64_t cpu_ns,
                     int64_t *gpu_ns);
