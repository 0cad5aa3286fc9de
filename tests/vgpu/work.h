/* SPDX-License-Identifier: MIT */
/* Draws and dispatches: finds their shaders and invents their time. No shader's results are
 * computed. */
#pragma once

#include "processor.h"

/* False after a violation. */
bool work_draw(struct processor *processor, const char *packet_name, uint64_t items);
/* `waves` is how many the packet launches, or 0 if that is not known. */
bool work_dispatch(struct processor *processor, const char *packet_name, uint64_t items,
                   uint64_t waves);

/* Forgets which shaders were logged: their memory may hold others by the next job. */
void work_end_job(void);
