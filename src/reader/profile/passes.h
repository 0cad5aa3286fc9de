/* SPDX-License-Identifier: MIT */
/* Gives each render pass a name, and an identity that is the same in every frame and capture. */
#pragma once

#include "reader/profile.h"

/* From the events' `renderpass` and the context file, fills DIMENSION_PASS, `pass_keys`,
 * `pass_runs` and the events' `position`. False when out of memory. */
bool profile_find_passes(struct profile *profile);
