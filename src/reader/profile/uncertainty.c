/* SPDX-License-Identifier: MIT */
/* A name's time is the sum of its groups' mean costs, each times its number of commands. Its
 * variance is thus a sum over the pairs of those groups. */
#include "uncertainty.h"

#include <math.h>
#include <stdlib.h>

/* About 95% of estimates lie within this many standard errors of the truth. */
#define STANDARD_ERRORS 2

struct group_use {
    double commands;
    const struct profile_event *example; /* all of a group's events have the same names */
};

static double *measure_dimension(const struct profile *profile, const struct fit *fit,
                                 const struct group_use *uses, enum dimension dimension)
{
    const struct names *names = &profile->names[dimension];
    double *values = calloc(names_end(names), sizeof(*values));
    bool *is_fitted = calloc(names_end(names), sizeof(*is_fitted));
    for (size_t a = 0; values && is_fitted && a < fit->group_count; a++) {
        if (!uses[a].example)
            continue;
        uint32_t name = uses[a].example->name[dimension];
        is_fitted[name] = true;
        for (size_t b = 0; b < fit->group_count; b++) {
            if (!uses[b].example)
                continue;
            uint32_t other = uses[b].example->name[dimension];
            uint32_t common = names_common_ancestor(names, name, other);
            if (common != NAME_NONE || name == other)
                values[common] +=
                    uses[a].commands * uses[b].commands * fit->covariance[a * fit->group_count + b];
        }
    }

    for (uint32_t name = names_end(names); values && is_fitted && name-- > 0;) {
        uint32_t parent = names_parent(names, name);
        if (parent != NAME_NONE) {
            values[parent] += values[name];
            is_fitted[parent] |= is_fitted[name];
        }
        values[name] = is_fitted[name] ? STANDARD_ERRORS * sqrt(fmax(values[name], 0)) : NAN;
    }
    if (!is_fitted) {
        free(values);
        return NULL;
    }
    free(is_fitted);
    return values;
}

bool uncertainty_measure(struct profile *profile, const struct fit *fit)
{
    static const enum dimension dimensions[] = {DIMENSION_LABEL, DIMENSION_PIPELINE,
                                                DIMENSION_TYPE};
    if (!fit->covariance)
        return true;
    struct group_use *uses = calloc(fit->group_count, sizeof(*uses));
    bool done = uses != NULL;
    for (size_t i = 0; done && i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (event->fit_group < fit->group_count) {
            uses[event->fit_group].commands += event->commands;
            uses[event->fit_group].example = event;
        }
    }
    for (size_t i = 0; done && i < ARRAY_LENGTH(dimensions); i++) {
        double *values = measure_dimension(profile, fit, uses, dimensions[i]);
        profile->correction.uncertainties[dimensions[i]] = values;
        done = values != NULL;
    }
    free(uses);
    return done;
}
