/* SPDX-License-Identifier: MIT */
/* Further ways to group a profile's events, made only when a view asks for them. All return false
 * when out of memory. */
#pragma once

#include <regex.h>

#include "reader/profile.h"

/* Fills DIMENSION_DRAW. A command repeats one of an earlier frame if it has the same pass, label,
 * pipeline, type and queue, and as many commands like it came before it in its frame. */
bool profile_group_draws(struct profile *profile);

/* Fills DIMENSION_COMBINED. `dimensions` has a bit for each that counts. */
bool profile_group_combined(struct profile *profile, unsigned dimensions);

/* Replaces each label with what the pattern's first parentheses, or else all of it, match in the
 * innermost label of the path that it matches. */
bool profile_group_labels(struct profile *profile, const regex_t *pattern);
