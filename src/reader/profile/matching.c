/* SPDX-License-Identifier: MIT */
#include "matching.h"

#include <stdlib.h>

#include "reader/order.h"

static uint32_t *match_texts(const struct names *a, struct names *b)
{
    uint32_t *match = calloc(names_end(a), sizeof(*match));
    for (uint32_t name = 1; match && name < names_end(a); name++)
        match[name] = names_find(b, match[names_parent(a, name)], names_text(a, name));
    return match;
}

static uint32_t *match_exactly(struct profile profiles[2], enum dimension dimension)
{
    return dimension == DIMENSION_PASS
               ? match_texts(&profiles[0].pass_keys, &profiles[1].pass_keys)
               : match_texts(&profiles[0].names[dimension], &profiles[1].names[dimension]);
}

/* Lists the first event of each pipeline that is not yet `seen`, by pass and position. */
static bool find_first_uses(const struct profile *profile, bool *seen, struct order *uses)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        bool *pipeline_seen = &seen[event->name[DIMENSION_PIPELINE]];
        if (!*pipeline_seen && !order_add(uses, event->name[DIMENSION_PASS], event->position, i))
            return false;
        *pipeline_seen = true;
    }
    order_sort(uses);
    return true;
}

/* A pipeline took another's place if both are first used by the same kind of command, at the same
 * position of the same pass. */
static bool follow_edited_pipelines(struct profile profiles[2], uint32_t *match)
{
    uint32_t count = names_end(&profiles[0].names[DIMENSION_PIPELINE]);
    bool *seen[2] = {calloc(count, sizeof(bool)),
                     calloc(names_end(&profiles[1].names[DIMENSION_PIPELINE]), sizeof(bool))};
    uint32_t *passes = match_exactly(profiles, DIMENSION_PASS);
    uint32_t *types = match_exactly(profiles, DIMENSION_TYPE);
    struct order gone = {0}, added = {0};
    bool done = seen[0] && seen[1] && passes && types;
    for (uint32_t name = 0; done && name < count; name++) {
        if (match[name] != NAME_FAILED)
            seen[0][name] = seen[1][match[name]] = true;
    }
    done = done && find_first_uses(&profiles[0], seen[0], &gone) &&
           find_first_uses(&profiles[1], seen[1], &added);

    for (size_t i = 0; done && i < gone.count; i++) {
        const struct order_entry *use = &gone.items[i];
        bool place_is_taken = i > 0 && use[-1].group == use->group && use[-1].key == use->key;
        const struct order_entry *other = order_find(&added, passes[use->group], use->key);
        if (place_is_taken || !other)
            continue;
        const uint32_t *old = profiles[0].events.items[use->index].name;
        const uint32_t *edited = profiles[1].events.items[other->index].name;
        if (types[old[DIMENSION_TYPE]] == edited[DIMENSION_TYPE])
            match[old[DIMENSION_PIPELINE]] = edited[DIMENSION_PIPELINE];
    }
    free(seen[0]);
    free(seen[1]);
    free(passes);
    free(types);
    free(gone.items);
    free(added.items);
    return done;
}

uint32_t *match_names(struct profile profiles[2], enum dimension dimension)
{
    uint32_t *match = match_exactly(profiles, dimension);
    if (!match || dimension != DIMENSION_PIPELINE || follow_edited_pipelines(profiles, match))
        return match;
    free(match);
    return NULL;
}
