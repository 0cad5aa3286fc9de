/* SPDX-License-Identifier: MIT */
/* Waves in flight over time, in a fixed number of bins that double in width as the trace grows. */
#pragma once

#include "analysis/analysis.h"

#define OCCUPANCY_FIRST_WIDTH_LOG2 2

/* Zero-initialise it. */
struct occupancy {
    uint64_t origin;      /* when the first wave started */
    uint64_t now, border; /* `border` ends the bin that `now` is in; 0 before the first wave */
    uint32_t waves;
    uint32_t bin, width_log2;
    uint64_t wave_cycles[ANALYSIS_TIMELINE_BINS];
};

void occupancy_cross_bins(struct occupancy *occupancy, uint64_t time);

/* Call before each change of `waves`. Time never goes back. */
static inline void occupancy_advance(struct occupancy *occupancy, uint64_t time)
{
    if (UNLIKELY(time >= occupancy->border))
        occupancy_cross_bins(occupancy, time);
    occupancy->wave_cycles[occupancy->bin] += (time - occupancy->now) * occupancy->waves;
    occupancy->now = time;
}

/* Adds the mean number of waves to bins that are no narrower than ours, and reach past `now`.
 * Our origin lies `offset` cycles into the first. */
void occupancy_resample(const struct occupancy *occupancy, uint64_t offset, uint32_t width_log2,
                        float bins[ANALYSIS_TIMELINE_BINS]);
