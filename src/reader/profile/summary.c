/* SPDX-License-Identifier: MIT */
#include "reader/summary.h"

#include <stdlib.h>
#include <sys/param.h>

#include "busy.h"
#include "reader/order.h"

struct summary_group summary_group_of(const struct profile_event *event)
{
    int64_t time = event->timed ? event->time : 0;
    return (struct summary_group){
        .time = time,
        .longest = time,
        .removed = event->removed,
        .events = 1,
        .timed_events = event->timed,
        .commands = event->commands,
        .inferred = event->inferred,
        .incomplete = event->incomplete,
    };
}

/* Adds all but the times: events overlap, so those are measured apart. */
static void add_group(struct summary_group *sum, const struct summary_group *part)
{
    sum->longest = MAX(sum->longest, part->longest);
    sum->removed = MIN(sum->removed + part->removed, PROFILE_MAX_TICKS);
    sum->events += part->events;
    sum->timed_events += part->timed_events;
    sum->commands += part->commands;
    sum->inferred |= part->inferred;
    sum->incomplete |= part->incomplete;
}

static void compare_with_first(struct summary_group *group, const struct profile *profile,
                               uint32_t index)
{
    if (group->events == 0)
        group->first_event = index;
    const struct profile_event *events = profile->events.items;
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        if (events[index].name[dimension] != events[group->first_event].name[dimension])
            group->varying |= 1u << dimension;
    }
}

static bool count_events(struct summary *summary, enum dimension dimension)
{
    const struct profile *profile = summary->profile;
    const struct names *names = &profile->names[dimension];
    struct summary_group *groups = calloc(names_end(names), sizeof(*groups));
    struct analysis_work *work = profile->trace ? calloc(names_end(names), sizeof(*work)) : NULL;
    summary->groups[dimension] = groups;
    summary->work[dimension] = work;
    if (!groups || (profile->trace && !work))
        return false;

    for (uint32_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        struct summary_group alone = summary_group_of(event);
        if (dimension >= DIMENSION_DRAW && names->list.count > 0)
            compare_with_first(&groups[event->name[dimension]], profile, i);
        add_group(&groups[event->name[dimension]], &alone);
        if (work)
            analysis_work_add(&work[event->name[dimension]], profile_event_work(profile, i));
    }

    summary->total = (struct summary_group){0};
    summary->total_work = (struct analysis_work){0};
    for (uint32_t name = names_end(names); name-- > 0;) {
        uint32_t parent = names_parent(names, name);
        add_group(parent ? &groups[parent] : &summary->total, &groups[name]);
        if (work)
            analysis_work_add(parent ? &work[parent] : &summary->total_work, &work[name]);
    }
    return true;
}

static bool measure_groups(struct summary *summary, enum dimension dimension,
                           const struct order *order)
{
    struct busy busy;
    bool ready = busy_init(&busy, &summary->profile->names[dimension]);
    if (ready) {
        busy_measure(&busy, summary->profile, dimension, order->items, order->count);
        for (uint32_t name = 0; name < names_end(busy.names); name++)
            summary->groups[dimension][name].time = busy.by_name[name].time;
        summary->total.time = busy.total;
    }
    busy_finish(&busy);
    return ready;
}

static bool measure_self_times(struct summary *summary, const struct order *order)
{
    const struct profile *profile = summary->profile;
    int64_t *covered_until = calloc(names_end(&profile->names[DIMENSION_LABEL]), sizeof(int64_t));
    if (!covered_until)
        return false;
    for (size_t i = 0; i < order->count; i++) {
        const struct profile_event *event = &profile->events.items[order->items[i].index];
        uint32_t label = event->name[DIMENSION_LABEL];
        summary->groups[DIMENSION_LABEL][label].self_time +=
            busy_uncovered(order->items[i].key, event->end, covered_until[label]);
        covered_until[label] = MAX(covered_until[label], event->end);
    }
    free(covered_until);
    return true;
}

static bool find_gaps(struct summary *summary, struct order *order)
{
    const struct profile_event *events = summary->profile->events.items;
    if (!order_by_start(order, summary->profile))
        return false;
    uint32_t last = order->count ? order->items[0].index : PROFILE_NONE;
    for (size_t i = 1; i < order->count; i++) {
        uint32_t next = order->items[i].index;
        if (events[next].start > events[last].end) {
            struct summary_gap *gap = ARRAY_PUSH(&summary->gaps);
            if (!gap)
                return false;
            *gap = (struct summary_gap){.start = events[last].end,
                                        .end = events[next].start,
                                        .after = last,
                                        .before = next};
            summary->gap_time += gap->end - gap->start;
        }
        if (events[next].end >= events[last].end)
            last = next;
    }
    return true;
}

static bool measure_barriers(struct summary *summary, struct order *order)
{
    const struct profile *profile = summary->profile;
    order->count = 0;
    for (size_t i = 0; i < profile->barriers.count; i++) {
        if (!order_add(order, 0, profile->barriers.items[i].start, i))
            return false;
    }
    order_sort(order);

    int64_t covered_until = 0;
    for (size_t i = 0; i < order->count; i++) {
        const struct profile_barrier *barrier = &profile->barriers.items[order->items[i].index];
        summary->barrier_time += busy_uncovered(barrier->start, barrier->end, covered_until);
        covered_until = MAX(covered_until, barrier->end);

        size_t gap = COUNT_AT_MOST(&summary->gaps, end, barrier->start);
        for (; gap < summary->gaps.count && summary->gaps.items[gap].start < barrier->end; gap++)
            summary->gaps.items[gap].barriers++;
    }
    return true;
}

int summary_init(struct summary *summary, const struct profile *profile, struct error *error)
{
    *summary = (struct summary){.profile = profile};
    struct order order = {0};
    bool done = busy_order(&order, profile, false);
    for (enum dimension dimension = 0; done && dimension < DIMENSION_COUNT; dimension++)
        done = count_events(summary, dimension) && measure_groups(summary, dimension, &order);
    done = done && measure_self_times(summary, &order) && find_gaps(summary, &order) &&
           measure_barriers(summary, &order);
    free(order.items);
    return done ? 0 : profile_out_of_memory(error);
}

void summary_finish(struct summary *summary)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++) {
        free(summary->groups[i]);
        free(summary->work[i]);
    }
    free(summary->gaps.items);
}
