/* SPDX-License-Identifier: MIT */
#include "trace_frames.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cpu_timeline.h"
#include "reader/order.h"

static bool is_wanted(const struct profile *profile, const struct range_list *wanted, size_t event)
{
    uint32_t frame = profile->events.items[event].name[DIMENSION_FRAME];
    return frame != NAME_NONE && profile_wants_frame(wanted, profile_frame_number(profile, frame));
}

/* A barrier goes with the events of the command buffer that last began on its queue. */
static bool keep_barriers(struct profile *profile, const struct range_list *wanted)
{
    const struct analysis *trace = profile->trace;
    struct order events = {0};
    bool done = true;
    for (size_t i = 0; done && i < trace->events.count; i++) {
        const struct analysis_event *event = &trace->events.items[i];
        done = event->primary == ANALYSIS_NONE ||
               order_add(&events, event->queue,
                         (int64_t)trace->command_buffers.items[event->primary].start, i);
    }
    order_sort(&events);
    profile->barriers.count = 0;
    for (size_t i = 0; i < trace->barriers.count; i++) {
        const struct analysis_barrier *barrier = &trace->barriers.items[i];
        const struct order_entry *event =
            order_find_at_most(&events, barrier->queue, (int64_t)barrier->start);
        if (event && is_wanted(profile, wanted, event->index))
            profile->barriers.items[profile->barriers.count++] = profile->barriers.items[i];
    }
    free(events.items);
    return done;
}

static bool keep_events(struct profile *profile, const struct range_list *wanted)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        struct unread_work work = {
            .end_stamp = (uint64_t)event->end,
            .frame = profile_frame_number(profile, event->name[DIMENSION_FRAME]),
            .time = event->time,
        };
        if (is_wanted(profile, wanted, i))
            profile->events.items[kept++] = *event;
        else if (event->timed && !ARRAY_APPEND(&profile->unread_work, work))
            return false;
    }
    profile->events.count = kept;
    return true;
}

/* Keeps the regions that hold an event, cut to the time from `start` to `end`. */
static bool keep_regions(struct profile *profile, int64_t start, int64_t end)
{
    /* By region: first whether it is kept, then its new index. */
    uint32_t *places = calloc(profile->regions.count + 1, sizeof(*places)), kept = 0;
    if (!places)
        return false;
    for (size_t i = 0; i < profile->events.count; i++) {
        for (uint32_t at = profile->events.items[i].region; at != PROFILE_NONE && !places[at];
             at = profile->regions.items[at].parent)
            places[at] = true;
    }
    for (size_t i = 0; i < profile->regions.count; i++) {
        if (!places[i])
            continue;
        struct profile_region region = profile->regions.items[i];
        region.start = MIN(MAX(region.start, start), end);
        region.end = MAX(MIN(region.end, end), region.start);
        region.parent = region.parent == PROFILE_NONE ? PROFILE_NONE : places[region.parent];
        places[i] = kept;
        profile->regions.items[kept++] = region;
    }
    profile->regions.count = kept;
    for (size_t i = 0; i < profile->events.count; i++) {
        uint32_t *region = &profile->events.items[i].region;
        *region = *region == PROFILE_NONE ? PROFILE_NONE : places[*region];
    }
    free(places);
    return true;
}

/* Marks each name that is in use in `numbers` or, with `replaces`, gives it its number from there.
 */
static void visit_names(struct profile *profile, enum dimension dimension, uint32_t *numbers,
                        bool replaces)
{
    bool is_label = dimension == DIMENSION_LABEL;
    size_t events = profile->events.count, regions = profile->regions.count;
    size_t others =
        is_label || dimension == DIMENSION_QUEUE ? regions + profile->barriers.count : 0;
    for (size_t i = 0; i < events + others; i++) {
        uint32_t *name;
        if (i < events) {
            name = &profile->events.items[i].name[dimension];
        } else if (i < events + regions) {
            struct profile_region *region = &profile->regions.items[i - events];
            name = is_label ? &region->label : &region->queue;
        } else {
            struct profile_barrier *barrier = &profile->barriers.items[i - events - regions];
            name = is_label ? &barrier->label : &barrier->queue;
        }
        if (replaces)
            *name = numbers[*name];
        else
            numbers[*name] = *name;
    }
}

static bool keep_names(struct profile *profile, enum dimension dimension)
{
    struct names *names = &profile->names[dimension], kept = {0};
    uint32_t *numbers = calloc(names_end(names), sizeof(*numbers));
    if (!numbers)
        return false;
    visit_names(profile, dimension, numbers, false);
    for (uint32_t name = names_end(names); name-- > 1;) {
        if (numbers[name])
            numbers[names_parent(names, name)] = names_parent(names, name);
    }
    bool done = true;
    for (uint32_t name = 1; done && name < names_end(names); name++) {
        const char *text = names_text(names, name);
        if (numbers[name])
            numbers[name] =
                names_add(&kept, numbers[names_parent(names, name)], text, strlen(text));
        done = numbers[name] != NAME_FAILED;
    }
    visit_names(profile, dimension, numbers, true);
    names_finish(names);
    *names = kept;
    free(numbers);
    return done;
}

int trace_keep_frames(struct profile *profile, const struct range_list *wanted, struct error *error)
{
    if (profile->names[DIMENSION_FRAME].list.count == 0)
        return error_set(error, -ENOENT, "it does not number its frames; leave out --frame");
    if (!keep_barriers(profile, wanted) || !keep_events(profile, wanted))
        return profile_out_of_memory(error);
    if (profile->events.count == 0)
        return error_set(error, -ENOENT, "it has no event of the frames in --frame");

    int64_t start = PROFILE_MAX_TICKS, end = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        start = MIN(start, profile->events.items[i].start);
        end = MAX(end, profile->events.items[i].end);
    }
    for (size_t i = 0; i < profile->barriers.count; i++) {
        start = MIN(start, profile->barriers.items[i].start);
        end = MAX(end, profile->barriers.items[i].end);
    }
    bool done = keep_regions(profile, start, end);
    for (enum dimension dimension = 0; done && dimension < DIMENSION_COUNT; dimension++)
        done = keep_names(profile, dimension);
    profile->span = end;
    profile_delay_gpu_times(profile, -start);
    return done ? 0 : profile_out_of_memory(error);
}
