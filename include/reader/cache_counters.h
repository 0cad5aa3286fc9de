/* SPDX-License-Identifier: MIT */
/* A trace's cache counters: hit rates, memory traffic and LDS conflicts for any stretch of time.
 * They count all that the GPU does, at intervals of a few thousand cycles, and belong to no event.
 * So an event's figures are those of the time in which it ran, shared with whatever ran beside it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "rgp/counters.h"

/* Counts from which figures are made. Sums of disjoint stretches can be added, unlike percentages.
 */
struct counter_sums {
    double part[RGP_COUNTER_COUNT];  /* an amount, or the numerator of a percentage */
    double whole[RGP_COUNTER_COUNT]; /* its denominator */
    int64_t time, sampled_time;      /* asked for, and covered by samples */
};

/* Times are the profile's ticks. Zero without counters. */
struct cache_counters {
    size_t sample_count;
    uint32_t interval; /* in cycles */
    bool has[RGP_COUNTER_COUNT];
    int64_t *times; /* sample i lasts from times[i] to times[i + 1] */
    /* For each of those times, the parts and then the wholes of all earlier samples. */
    double (*totals)[2][RGP_COUNTER_COUNT];
};

/* A sample that lies partly inside is shared out by time. It takes logarithmic time. */
struct counter_sums cache_counters_between(const struct cache_counters *counters, int64_t start,
                                           int64_t end);

void counter_sums_add(struct counter_sums *sum, const struct counter_sums *more);

/* In the counter's unit. NAN if the file lacks the counter, if no sample covers the time, or for a
 * share of nothing, such as the hit rate of a cache that was not used. */
double cache_counters_value(const struct cache_counters *counters, const struct counter_sums *sums,
                            enum rgp_counter counter);

/* Whether the sums rest on at least one whole interval, and samples cover all of their time.
 * Otherwise they are an estimate, which takes in what ran just before and after. */
bool counter_sums_are_exact(const struct cache_counters *counters, const struct counter_sums *sums);

struct profile;

/* Zero for an event without GPU time. */
struct counter_sums cache_counters_of_event(const struct profile *profile, uint32_t index);

void cache_counters_finish(struct cache_counters *counters);
