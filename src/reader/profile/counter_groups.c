/* SPDX-License-Identifier: MIT */
#include "reader/counter_groups.h"

#include <stdlib.h>
#include <sys/param.h>

#include "busy.h"

struct counter_group counter_group_between(const struct profile *profile, int64_t start,
                                           int64_t end)
{
    return (struct counter_group){.sums = cache_counters_between(&profile->counters, start, end),
                                  .stretches = start < end};
}

struct counter_group counter_group_of_event(const struct profile *profile, uint32_t event)
{
    return (struct counter_group){.sums = cache_counters_of_event(profile, event), .stretches = 1};
}

bool counter_group_is_rough(const struct profile *profile, const struct counter_group *group)
{
    const struct counter_sums *sums = &group->sums;
    return sums->sampled_time > 0 &&
           ((double)sums->sampled_time < COUNTER_LEAST_COVERAGE * (double)sums->time ||
            sums->time / MAX(group->stretches, 1) < profile->counters.interval);
}

/* A group's latest stretch. Events come in order of start, and lengthen it until one leaves a gap.
 */
struct stretch {
    int64_t start, end;
};

static void close_stretch(struct counter_group *group, const struct profile *profile,
                          struct stretch stretch)
{
    struct counter_group part = counter_group_between(profile, stretch.start, stretch.end);
    counter_sums_add(&group->sums, &part.sums);
    group->stretches += part.stretches;
}

static void add_event(struct counter_group *group, struct stretch *open,
                      const struct profile *profile, const struct profile_event *event)
{
    if (event->start > open->end) {
        close_stretch(group, profile, *open);
        open->start = event->start;
    }
    open->end = MAX(open->end, event->end);
}

static bool measure_names(struct counter_groups *groups, const struct profile *profile,
                          enum dimension dimension, const struct order *order)
{
    const struct names *names = &profile->names[dimension];
    struct counter_group *by_name = calloc(names_end(names), sizeof(*by_name));
    struct stretch *open = calloc(names_end(names), sizeof(*open));
    groups->by_name[dimension] = by_name;
    bool done = by_name && open;
    for (size_t i = 0; done && i < order->count; i++) {
        const struct profile_event *event = &profile->events.items[order->items[i].index];
        uint32_t name = event->name[dimension];
        do
            add_event(&by_name[name], &open[name], profile, event);
        while ((name = names_parent(names, name)) != NAME_NONE);
    }
    for (uint32_t name = 0; done && name < names_end(names); name++)
        close_stretch(&by_name[name], profile, open[name]);
    free(open);
    return done;
}

bool counter_groups_init(struct counter_groups *groups, const struct profile *profile,
                         unsigned dimensions)
{
    *groups = (struct counter_groups){0};
    struct order order = {0};
    bool done = busy_order(&order, profile, false);
    struct stretch open = {0};
    for (size_t i = 0; done && i < order.count; i++)
        add_event(&groups->total, &open, profile, &profile->events.items[order.items[i].index]);
    close_stretch(&groups->total, profile, open);

    for (enum dimension dimension = 0; done && dimension < DIMENSION_COUNT; dimension++)
        done = !(dimensions & 1u << dimension) || measure_names(groups, profile, dimension, &order);
    free(order.items);
    return done;
}

void counter_groups_finish(struct counter_groups *groups)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        free(groups->by_name[i]);
}
