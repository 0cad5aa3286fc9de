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
        occupancy->origin = occupancy->border = time;
        occupancy->width_log2 = OCCUPANCY_FIRST_WIDTH_LOG2;
    }
    occupancy->wave_cycles[occupancy->bin] = occupancy->open_cycles;
    while ((time - occupancy->origin) >> occupancy->width_log2 >= ANALYSIS_TIMELINE_BINS)
        double_width(occupancy);

    uint64_t width = UINT64_C(1) << occupancy->width_log2, counted_to = occupancy->border;
    uint64_t border = occupancy->origin + (occupancy->bin + 1) * width;
    uint32_t bin = occupancy->bin;
    for (;; counted_to = border, border += width, bin++) {
        occupancy->wave_cycles[bin] += (border - counted_to) * occupancy->waves;
        if (border > time)
            break;
    }
    occupancy->bin = bin;
    occupancy->border = border;
    occupancy->open_cycles = occupancy->wave_cycles[bin];
}

uint64_t occupancy_close(struct occupancy *occupancy, uint64_t end)
{
    occupancy->end = end;
    occupancy->wave_cycles[occupancy->bin] = occupancy->open_cycles;
    uint64_t sum = 0;
    for (size_t bin = 0; bin <= occupancy->bin; bin++)
        sum += occupancy->wave_cycles[bin];
    return sum;
}

void occupancy_resample(const struct occupancy *occupancy, uint64_t offset, uint32_t width_log2,
                        float bins[ANALYSIS_TIMELINE_BINS])
{
    uint64_t own_width = UINT64_C(1) << occupancy->width_log2, width = UINT64_C(1) << width_log2;
    uint64_t end = offset + (occupancy->end - occupancy->origin);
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
