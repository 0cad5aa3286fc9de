/* SPDX-License-Identifier: MIT */
#include "reader/groupings.h"

#include <stdlib.h>

#include "reader/order.h"

#define DRAW_IDENTITY                                                                              \
    (1u << DIMENSION_PASS | 1u << DIMENSION_LABEL | 1u << DIMENSION_PIPELINE |                     \
     1u << DIMENSION_TYPE | 1u << DIMENSION_QUEUE)

/* The name's text is the numbers of the event's other names, so it is not for showing. */
static uint32_t add_tuple(struct names *names, const struct profile_event *event,
                          unsigned dimensions, uint32_t occurrence)
{
    uint32_t tuple[DIMENSION_COUNT + 1] = {occurrence};
    size_t count = 1;
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        if (dimensions & 1u << dimension)
            tuple[count++] = event->name[dimension];
    }
    return names_add(names, NAME_NONE, (const char *)tuple, count * sizeof(*tuple));
}

bool profile_group_draws(struct profile *profile)
{
    struct names kinds = {0};
    struct order order = {0};
    bool done = true;
    for (size_t i = 0; done && i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        uint32_t kind = add_tuple(&kinds, event, DRAW_IDENTITY, 0);
        done = kind != NAME_FAILED && order_add(&order, event->name[DIMENSION_FRAME], kind, i);
    }
    order_sort(&order);

    uint32_t occurrence = 0;
    for (size_t i = 0; done && i < order.count; i++) {
        const struct order_entry *entry = &order.items[i];
        bool follows = i > 0 && entry[-1].group == entry->group && entry[-1].key == entry->key;
        occurrence = follows ? occurrence + 1 : 0;
        struct profile_event *event = &profile->events.items[entry->index];
        event->name[DIMENSION_DRAW] =
            add_tuple(&profile->names[DIMENSION_DRAW], event, DRAW_IDENTITY, occurrence);
        done = event->name[DIMENSION_DRAW] != NAME_FAILED;
    }
    names_finish(&kinds);
    free(order.items);
    return done;
}

bool profile_group_combined(struct profile *profile, unsigned dimensions)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        struct profile_event *event = &profile->events.items[i];
        event->name[DIMENSION_COMBINED] =
            add_tuple(&profile->names[DIMENSION_COMBINED], event, dimensions, 0);
        if (event->name[DIMENSION_COMBINED] == NAME_FAILED)
            return false;
    }
    return true;
}

static void replace_labels(struct profile *profile, const uint32_t *group_of)
{
    /* The fit's uncertainties are those of the old labels, and do not add up to a group's. */
    free(profile->correction.uncertainties[DIMENSION_LABEL]);
    profile->correction.uncertainties[DIMENSION_LABEL] = NULL;
    for (size_t i = 0; i < profile->events.count; i++) {
        uint32_t *label = &profile->events.items[i].name[DIMENSION_LABEL];
        *label = group_of[*label];
    }
    for (size_t i = 0; i < profile->regions.count; i++)
        profile->regions.items[i].label = group_of[profile->regions.items[i].label];
    for (size_t i = 0; i < profile->barriers.count; i++)
        profile->barriers.items[i].label = group_of[profile->barriers.items[i].label];
}

bool profile_group_labels(struct profile *profile, const regex_t *pattern)
{
    struct names *labels = &profile->names[DIMENSION_LABEL], groups = {0};
    uint32_t *group_of = calloc(names_end(labels), sizeof(*group_of));
    bool done = group_of != NULL;
    for (uint32_t label = 1; done && label < names_end(labels); label++) {
        const char *text = names_text(labels, label);
        regmatch_t parts[2];
        bool matches = regexec(pattern, text, ARRAY_LENGTH(parts), parts, 0) == 0;
        const regmatch_t *part = &parts[matches && parts[1].rm_so >= 0];
        group_of[label] = matches && part->rm_eo > part->rm_so
                              ? names_add(&groups, NAME_NONE, text + part->rm_so,
                                          (size_t)(part->rm_eo - part->rm_so))
                              : group_of[names_parent(labels, label)];
        done = group_of[label] != NAME_FAILED;
    }
    if (done)
        replace_labels(profile, group_of);
    names_finish(done ? labels : &groups);
    if (done)
        *labels = groups;
    free(group_of);
    return done;
}
