/* SPDX-License-Identifier: MIT */
#include "row_samples.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "busy.h"

bool measured_frames_init(struct measured_frames *frames, const struct profile *profile)
{
    uint32_t names = names_end(&profile->names[DIMENSION_FRAME]);
    *frames = (struct measured_frames){.profile = profile, .count = MAX(names - 1, 1)};
    bool *has_hole = calloc(names, sizeof(*has_hole));
    if (!has_hole || !busy_order(&frames->events, profile, true)) {
        free(has_hole);
        return false;
    }
    uint32_t holes = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        bool lacks_work = event->incomplete || (profile->cut_off && i + 1 == profile->events.count);
        holes += lacks_work && !has_hole[event->name[DIMENSION_FRAME]];
        has_hole[event->name[DIMENSION_FRAME]] |= lacks_work;
    }

    size_t kept = 0;
    for (size_t i = 0; i < frames->events.count; i++) {
        if (!has_hole[frames->events.items[i].group])
            frames->events.items[kept++] = frames->events.items[i];
    }
    free(has_hole);
    frames->has_unmeasured_work = kept == 0;
    if (kept > 0) {
        frames->events.count = kept;
        frames->left_out = holes;
        frames->count -= holes;
    }
    return true;
}

static size_t group_size(const struct order *order, size_t first)
{
    size_t end = first;
    while (end < order->count && order->items[end].group == order->items[first].group)
        end++;
    return end - first;
}

/* Two traces may have different clocks, so samples are in nanoseconds where the clock is known. */
static int64_t sample_of(const struct profile *profile, int64_t ticks)
{
    double time = profile_time(profile, (double)ticks) * samples_per_unit(profile);
    return llround(fmin(time, (double)PROFILE_MAX_TICKS));
}

static bool take_samples(const struct measured_frames *frames, enum dimension dimension,
                         struct order *samples)
{
    struct busy busy;
    bool done = busy_init(&busy, &frames->profile->names[dimension]);
    for (size_t first = 0, place = 0, count; done && first < frames->events.count;
         first += count, place++) {
        count = group_size(&frames->events, first);
        busy_measure(&busy, frames->profile, dimension, &frames->events.items[first], count);
        for (size_t i = 0; done && i < busy.seen_count; i++) {
            uint32_t name = busy.seen[i];
            done = order_add(samples, dimension == DIMENSION_FRAME ? NAME_NONE : name,
                             sample_of(frames->profile, busy.by_name[name].time), place);
        }
    }
    busy_finish(&busy);
    order_sort(samples);
    return done;
}

static bool describe(struct statistic *statistic, const struct frame_samples *samples,
                     const struct profile *profile, struct order *distances)
{
    double middle = order_median(samples->items, samples->count);
    distances->count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        /* Doubled, as the median may end in a half. */
        if (!order_add(distances, 0, (int64_t)(2 * fabs((double)samples->items[i].key - middle)),
                       i))
            return false;
    }
    order_sort(distances);
    *statistic = (struct statistic){
        .frames = (uint32_t)samples->count,
        .per_frame = samples_per_frame(samples) / samples_per_unit(profile),
        .median = middle / samples_per_unit(profile),
        .spread = order_median(distances->items, samples->count) / 2 / samples_per_unit(profile),
    };
    return true;
}

static void mark_inferred(struct statistic *statistics, const struct profile *profile,
                          enum dimension dimension)
{
    const struct names *names = &profile->names[dimension];
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        statistics[dimension == DIMENSION_FRAME ? NAME_NONE : event->name[dimension]].inferred |=
            event->inferred;
    }
    for (uint32_t name = names_end(names); name-- > 0;) {
        if (names_parent(names, name) != NAME_NONE)
            statistics[names_parent(names, name)].inferred |= statistics[name].inferred;
    }
}

bool row_samples_init(struct row_samples *rows, const struct measured_frames *frames,
                      enum dimension dimension)
{
    uint32_t names = names_end(&frames->profile->names[dimension]);
    *rows = (struct row_samples){
        .samples = calloc(names, sizeof(*rows->samples)),
        .statistics = calloc(names, sizeof(*rows->statistics)),
    };
    bool done =
        rows->samples && rows->statistics && take_samples(frames, dimension, &rows->storage);
    struct order distances = {0};
    for (size_t first = 0, count; done && first < rows->storage.count; first += count) {
        const struct order_entry *items = &rows->storage.items[first];
        count = group_size(&rows->storage, first);
        rows->samples[items->group] =
            (struct frame_samples){.items = items, .count = count, .frames = frames->count};
        done = describe(&rows->statistics[items->group], &rows->samples[items->group],
                        frames->profile, &distances);
    }
    free(distances.items);
    if (done)
        mark_inferred(rows->statistics, frames->profile, dimension);
    return done;
}

void row_samples_finish(struct row_samples *rows)
{
    free(rows->storage.items);
    free(rows->samples);
    free(rows->statistics);
}
