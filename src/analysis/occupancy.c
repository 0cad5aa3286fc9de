/* SPDX-License-Identifier: MIT */
#include "occupancy.h"

#include <string.h>

static void double_width(struct occupancy *occupancy)
{
    uint64_t *bins = occupancy->wave_cycles;
    uint32_t kept = occupancy->bin / 2 + 1;
    for (size_t bin = 0; bin < kept; bin++)
        bins[bin] = bins[2 * bin] + bins[2 * bin + 1];
    memset(bins + kept, 0, (occupancy->bin + 1 - kept) * sizeof(*bins));
    occupancy->bin /= 2;
    occupancy->width_log2++;
}

void occupancy_cross_bins(struct occupancy *occupancy, uint64_t time)
{
    if (occupancy->border == 0) {
        occupancy->origin = occupancy->now = time;
        occupancy->width_log2 = OCCUPANCY_FIRST_WIDTH_LOG2;
    }
    while ((time - occupancy->origin) >> occupancy->width_log2 >= ANALYSIS_TIMELINE_BINS)
        double_width(occupancy);

    uint64_t width = UINT64_C(1) << occupancy->width_log2, now = occupancy->now;
    uint64_t border = occupancy->origin + (occupancy->bin + 1) * width;
    uint32_t bin = occupancy->bin;
    for (; border <= time; now = border, border += width)
        occupancy->wave_cycles[bin++] += (border - now) * occupancy->waves;
    occupancy->bin = bin;
    occupancy->now = now;
    occupancy->border = border;
}

void occupancy_resample(const struct occupancy *occupancy, uint64_t offset, uint32_t width_log2,
                        float bins[ANALYSIS_TIMELINE_BINS])
{
    uint64_t own_width = UINT64_C(1) << occupancy->width_log2, width = UINT64_C(1) << width_log2;
    uint64_t end = offset + (occupancy->now - occupancy->origin);
    float per_cycle = 1 / (float)width;

    uint64_t start = offset;
    for (const uint64_t *cycles = occupancy->wave_cycles; start < end; start += own_width) {
        float waves = (float)*cycles++ * per_cycle;
        uint64_t length = end - start < own_width ? end - start : own_width;
        uint64_t room = width - (start & (width - 1));
        float *bin = &bins[start >> width_log2];
        if (length > room) {
            float overhang = waves * (float)(length - room) / (float)length;
            bin[1] += overhang;
            waves -= overhang;
        }
        bin[0] += waves;
    }
}
