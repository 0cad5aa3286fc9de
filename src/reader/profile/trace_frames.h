/* SPDX-License-Identifier: MIT */
/* --frame for a trace. Its tokens can only be decoded whole, so the other frames are dropped from
 * the profile afterwards. */
#pragma once

#include "reader/profile.h"

/* Leaves the wanted frames' events, with their labels, barriers and names. Call it before passes
 * are found. Returns 0, or -errno with the cause. */
int trace_keep_frames(struct profile *profile, const struct range_list *wanted,
                      struct error *error);
