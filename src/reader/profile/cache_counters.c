/* SPDX-License-Identifier: MIT */
#include "reader/cache_counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "clock_map.h"
#include "cpu_timeline.h"
#include "reader/order.h"
#include "rgp/reader.h"
#include "trace_queues.h"

enum {
    PART,
    WHOLE,
};

/* No sample counts this much. RADV's files have such values where a subtraction wrapped. */
#define MAX_COUNT 1e15

static double count_at(const uint8_t *series, size_t sample)
{
    double value;
    memcpy(&value, series + sample * sizeof(value), sizeof(value));
    return value >= 0 && value < MAX_COUNT ? value : 0;
}

static void add_sample(double (*totals)[RGP_COUNTER_COUNT], const struct rgp_counter_series *series,
                       enum rgp_counter counter, size_t sample)
{
    const uint8_t *const *components = series->counters[counter].components;
    switch (rgp_counter_infos[counter].form) {
    case RGP_FORM_AMOUNT:
        totals[PART][counter] += count_at(series->counters[counter].values, sample);
        break;
    case RGP_FORM_HIT_RATE:
        /* Not the file's hits: a miss may be counted one sample after its request. */
        totals[WHOLE][counter] += count_at(components[0], sample);
        totals[PART][counter] += count_at(components[0], sample) - count_at(components[2], sample);
        break;
    case RGP_FORM_TIME_SHARE:
        totals[WHOLE][counter] += count_at(components[0], sample);
        totals[PART][counter] += count_at(components[1], sample);
        break;
    }
}

/* Real-time tokens place a timestamp to within a fraction of an interval. Without them it is placed
 * from the start of the nearest command buffer. */
static int64_t time_of(const struct profile *profile, const struct clock_map *map,
                       uint64_t timestamp)
{
    const struct analysis *trace = profile->trace;
    if (!trace->real_time)
        return trace_map_timestamp(profile, map, timestamp);
    double cycles = real_time_cycles(trace->real_time, timestamp) + (double)trace->real_time_offset;
    return clock_clamp(cycles - (double)trace->start + (double)profile->gpu_start);
}

bool profile_add_cache_counters(struct profile *profile, const struct clock_map *map)
{
    const struct rgp_file *file = profile->trace ? profile->trace->container : NULL;
    if (!file || file->counters.sample_count == 0)
        return true;
    if (!profile->trace->real_time && !profile->cpu.is_calibrated) {
        struct error unused;
        return notes_add(&profile->notes, &unused,
                         "the cache counters are left out, as nothing relates their times to the "
                         "trace's") == 0;
    }

    const struct rgp_counter_series *series = &file->counters;
    struct cache_counters *counters = &profile->counters;
    counters->times = calloc(series->sample_count + 1, sizeof(*counters->times));
    counters->totals = calloc(series->sample_count + 1, sizeof(*counters->totals));
    if (!counters->times || !counters->totals)
        return false;
    counters->sample_count = series->sample_count;
    counters->interval = series->interval;
    for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++)
        counters->has[counter] = series->counters[counter].values != NULL;
    if (profile->context.counters_saturated &&
        notes_add(&profile->notes, &(struct error){0},
                  "some cache counters reached their limit, so their figures are wrong; a shorter "
                  "capture is sampled more often") != 0)
        return false;
    if (series->is_foreign) {
        counters->has[RGP_COUNTER_FETCHED] = counters->has[RGP_COUNTER_WRITTEN] = false;
        if (notes_add(&profile->notes, &(struct error){0},
                      "the bytes fetched and written are left out, as RADV 26's own capture takes "
                      "them from the wrong counters; sqtt-capture's layer has them") != 0)
            return false;
    }

    for (size_t i = 0; i < series->sample_count; i++) {
        uint64_t timestamp;
        memcpy(&timestamp, series->timestamps + i * sizeof(timestamp), sizeof(timestamp));
        int64_t end = time_of(profile, map, timestamp);
        if (i == 0)
            counters->times[0] = end - series->interval;
        counters->times[i + 1] = MAX(end, counters->times[i]);

        memcpy(counters->totals[i + 1], counters->totals[i], sizeof(counters->totals[i]));
        for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++) {
            if (counters->has[counter])
                add_sample(counters->totals[i + 1], series, counter, i);
        }
    }
    return true;
}

/* Adds `sign` times all that was counted up to `time`, which the samples cover. */
static void add_totals(struct counter_sums *sums, const struct cache_counters *counters,
                       int64_t time, double sign)
{
    size_t sample =
        count_at_most(counters->times, counters->sample_count, sizeof(*counters->times), 0, time) -
        1;
    int64_t length = counters->times[sample + 1] - counters->times[sample];
    double share = length ? (double)(time - counters->times[sample]) / (double)length : 1;
    double(*before)[RGP_COUNTER_COUNT] = counters->totals[sample];
    double(*after)[RGP_COUNTER_COUNT] = counters->totals[sample + 1];
    for (size_t i = 0; i < RGP_COUNTER_COUNT; i++) {
        sums->part[i] += sign * (before[PART][i] + share * (after[PART][i] - before[PART][i]));
        sums->whole[i] += sign * (before[WHOLE][i] + share * (after[WHOLE][i] - before[WHOLE][i]));
    }
}

struct counter_sums cache_counters_between(const struct cache_counters *counters, int64_t start,
                                           int64_t end)
{
    struct counter_sums sums = {.time = MAX(end - start, 0)};
    if (counters->sample_count == 0)
        return sums;
    start = MAX(start, counters->times[0]);
    end = MIN(end, counters->times[counters->sample_count]);
    if (start < end) {
        sums.sampled_time = end - start;
        add_totals(&sums, counters, end, 1);
        add_totals(&sums, counters, start, -1);
    }
    return sums;
}

void counter_sums_add(struct counter_sums *sum, const struct counter_sums *more)
{
    for (size_t i = 0; i < RGP_COUNTER_COUNT; i++) {
        sum->part[i] += more->part[i];
        sum->whole[i] += more->whole[i];
    }
    sum->time += more->time;
    sum->sampled_time += more->sampled_time;
}

double cache_counters_value(const struct cache_counters *counters, const struct counter_sums *sums,
                            enum rgp_counter counter)
{
    if (!counters->has[counter] || sums->sampled_time == 0)
        return NAN;
    double part = fmax(sums->part[counter], 0);
    if (rgp_counter_infos[counter].form == RGP_FORM_AMOUNT)
        return part;
    return sums->whole[counter] > 0 ? fmin(part / sums->whole[counter], 1) * 100 : NAN;
}

bool counter_sums_are_exact(const struct cache_counters *counters, const struct counter_sums *sums)
{
    return sums->sampled_time == sums->time && sums->time >= counters->interval && sums->time > 0;
}

struct counter_sums cache_counters_of_event(const struct profile *profile, uint32_t index)
{
    const struct profile_event *event = &profile->events.items[index];
    return cache_counters_between(&profile->counters, event->start,
                                  event->timed ? event->end : event->start);
}

void cache_counters_finish(struct cache_counters *counters)
{
    free(counters->times);
    free(counters->totals);
    *counters = (struct cache_counters){0};
}
