/* SPDX-License-Identifier: MIT */
/* Decides which shader each traced wave ran, and walks it there. */
#pragma once

#include "walk.h"

/* Reads all engines' streams, and fills the shaders' figures and the counts of `hotspots`.
 * `selected_events` is as in struct hotspot_request. False when out of memory. */
bool match_waves(struct hotspots *hotspots, struct walker *walker, const bool *selected_events);
