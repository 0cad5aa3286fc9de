/* SPDX-License-Identifier: MIT */
/* Sweeps over the events in order of start. The name of the event that ends last so far is the
 * leader. While a name or a descendant of it leads, its time grows exactly as the total does. So it
 * notes the total when it begins to lead and takes the difference when it stops, and an event under
 * deep labels need not update each of them. */
#include "busy.h"

#include <stdlib.h>
#include <sys/param.h>

#define ROOT UINT32_MAX

bool busy_order(struct order *order, const struct profile *profile, bool by_frame)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        uint32_t group = by_frame ? event->name[DIMENSION_FRAME] : 0;
        if (event->timed && !order_add(order, group, event->end - event->time, i))
            return false;
    }
    order_sort(order);
    return true;
}

bool busy_init(struct busy *busy, const struct names *names)
{
    *busy = (struct busy){
        .names = names,
        .by_name = calloc(names_end(names), sizeof(*busy->by_name)),
        .seen = calloc(names_end(names), sizeof(*busy->seen)),
    };
    return busy->by_name && busy->seen;
}

/* The parent, or ROOT for an outermost name. NAME_NONE cannot serve as the root: it is the group
 * of the events that have no name. */
static uint32_t above(const struct busy *busy, uint32_t number)
{
    uint32_t parent = names_parent(busy->names, number);
    return parent == NAME_NONE ? ROOT : parent;
}

int64_t busy_uncovered(int64_t start, int64_t end, int64_t covered_until)
{
    return MAX(end - MAX(start, covered_until), 0);
}

static void settle_leaders_below(struct busy *busy, uint32_t ancestor)
{
    for (uint32_t number = busy->leader; number != ancestor; number = above(busy, number)) {
        struct busy_name *name = &busy->by_name[number];
        name->leading = false;
        name->time += busy->total;
        name->covered_until = busy->covered_until;
    }
}

static void add(struct busy *busy, uint32_t innermost, int64_t start, int64_t end)
{
    bool leads = end >= busy->covered_until;
    int64_t total = busy->total + busy_uncovered(start, end, busy->covered_until);

    uint32_t number = innermost;
    for (; number != ROOT && !busy->by_name[number].leading; number = above(busy, number)) {
        struct busy_name *name = &busy->by_name[number];
        if (!name->seen)
            busy->seen[busy->seen_count++] = number;
        name->seen = true;
        name->time += busy_uncovered(start, end, name->covered_until) - (leads ? total : 0);
        name->covered_until = MAX(name->covered_until, end);
        name->leading = leads;
    }
    if (leads) {
        settle_leaders_below(busy, number);
        busy->leader = innermost;
        busy->total = total;
        busy->covered_until = end;
    }
}

void busy_measure(struct busy *busy, const struct profile *profile, enum dimension dimension,
                  const struct order_entry *entries, size_t count)
{
    while (busy->seen_count > 0)
        busy->by_name[busy->seen[--busy->seen_count]] = (struct busy_name){0};
    busy->total = busy->covered_until = 0;
    busy->leader = ROOT;

    for (size_t i = 0; i < count; i++) {
        const struct profile_event *event = &profile->events.items[entries[i].index];
        add(busy, event->name[dimension], entries[i].key, event->end);
    }
    settle_leaders_below(busy, ROOT);
}

void busy_finish(struct busy *busy)
{
    free(busy->by_name);
    free(busy->seen);
}
