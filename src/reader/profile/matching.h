/* SPDX-License-Identifier: MIT */
/* Which name of a second profile stands for the same thing as a name of the first. */
#pragma once

#include "reader/profile.h"

/* For each name of the first profile, the second's or NAME_FAILED; to be freed. NULL when out of
 * memory. Labels match by path and passes by their key. Pipelines match by name, and one that is
 * gone matches a new one that took its place, as after an edit of its shader. */
uint32_t *match_names(struct profile profiles[2], enum dimension dimension);
