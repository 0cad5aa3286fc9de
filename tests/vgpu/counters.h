/* SPDX-License-Identifier: MIT */
/* The RLC's streaming counters, after PAL's gfx9PerfExperiment.cpp and gfx12PerfExperiment.cpp.
 * Every count is invented: while work runs, event N happens 600 - N times in 4,096 cycles in each
 * instance of its block. Functions that return bool give false after a violation. */
#pragma once

#include "processor.h"

/* Sees every register write. `gfx_index` is the GRBM_GFX_INDEX in force. */
bool counters_write(struct processor *processor, uint32_t gfx_index, uint32_t address,
                    uint32_t value);
bool counters_event(struct processor *processor, uint32_t event);

/* Work of this length has just ended at the processor's time. */
bool counters_work(struct processor *processor, bool is_draw, uint64_t ns);
bool counters_end_job(const struct processor *processor);

bool counters_are_on(void);
void counters_reset(void);
