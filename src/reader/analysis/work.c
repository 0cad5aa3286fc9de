/* SPDX-License-Identifier: MIT */
#include "reader/analysis.h"

void analysis_work_add(struct analysis_work *sum, const struct analysis_work *work)
{
    sum->waves += work->waves;
    sum->wave_cycles += work->wave_cycles;
    sum->traced_waves += work->traced_waves;
    for (size_t category = 0; category < SQTT_CATEGORY_COUNT; category++)
        sum->instructions[category] += work->instructions[category];
}

uint64_t analysis_work_instructions(const struct analysis_work *work)
{
    uint64_t sum = 0;
    for (size_t category = 0; category < SQTT_CATEGORY_COUNT; category++)
        sum += work->instructions[category];
    return sum;
}

bool analysis_has_instructions(const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->engines.count; i++)
        if (analysis_work_instructions(&analysis->engines.items[i].figures.work) > 0)
            return true;
    return false;
}
