/* SPDX-License-Identifier: MIT */
/* How many cycles an instruction keeps its unit busy, from GFX10 on. */
#pragma once

#include <stdint.h>

#include "sqtt/chip.h"

/* Fills a table by the opcode of the instruction token. `header` is the stream's first token. */
void issue_cycles_fill(uint16_t cycles[256], enum gfx_level level, uint64_t header);
