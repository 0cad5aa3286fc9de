/* SPDX-License-Identifier: MIT */
/* Relates a stream's shader cycles to the GPU's timestamp counter, whose rate never changes. From
 * GFX10 on, streams hold readings of that counter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

struct real_time_point {
    uint64_t cycles;
    uint64_t ticks; /* since the first reading */
};

/* Zero-initialise it, and free() the points' items. Its memory does not grow with the stream. */
struct real_time {
    uint64_t first_timestamp, last_ticks;
    uint64_t readings;
    /* Every `1 << stride_log2`th reading. */
    ARRAY_OF(struct real_time_point) points;
    unsigned stride_log2;
    /* For a least-squares line through all readings: means, and sums of products of deviations. */
    double mean_ticks, mean_cycles, ticks_ticks, ticks_cycles, cycles_cycles;
};

/* Ignores a reading that is not later than the last. */
void real_time_add(struct real_time *log, uint64_t cycles, uint64_t timestamp);

struct real_time_rate {
    double cycles_per_tick; /* 0 if the readings are too few or too close to tell it within 1% */
    double error;           /* its standard error */
};

struct real_time_rate real_time_rate(const struct real_time *log);

/* The stream's time when the counter had this value. The log must have a rate. */
double real_time_cycles(const struct real_time *log, uint64_t timestamp);
