/* SPDX-License-Identifier: MIT */
/* Waves in flight over time, in a fixed number of bins that double in width as the trace grows. */
#pragma once

#include "reader/analysis.h"

#define OCCUPANCY_FIRST_WIDTH_LOG2 2

/* Zero-initialise it. */
struct occupancy {
    uint64_t origin;      /* when the first wave started */
    uint64_t border;      /* the end of `bin`; 0 before the first wave */
    uint64_t open_cycles; /* the wave cycles of `bin`, if no wave ends before `border` */
    uint64_t end;         /* set by occupancy_close() */
    uint32_t waves;
    uint32_t bin, width_log2;
    uint64_t wave_cycles[ANALYSIS_TIMELINE_BINS];
};

void occupancy_cross_bins(struct occupancy *occupancy, uint64_t time);

/* `change` is 1 as a wave starts, and -1 as one ends. Time never goes back. */
static inline void occupancy_change(struct occupancy *occupancy, uint64_t time, int change)
{
    if (UNLIKELY(time >= occupancy->border))
        occupancy_cross_bins(occupancy, time);
    occupancy->open_cycles += (occupancy->border - time) * (uint64_t)change;
    occupancy->waves += (uint32_t)change;
}

/* Call it once the last wave has ended, at `end`. Returns the cycles of all waves. */
uint64_t occupancy_close(struct occupancy *occupancy, uint64_t end);

/* Adds the mean number of waves to `bins`, which must be at least as wide as the occupancy's own
 * and reach past its `end`. Its origin lies `offset` cycles after the start of the first bin. */
void occupancy_resample(const struct occupancy *occupancy, uint64_t offset, uint32_t width_log2,
                        float bins[ANALYSIS_TIMELINE_BINS]);
