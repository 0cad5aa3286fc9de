/* SPDX-License-Identifier: MIT */
/* The figures are those of gfx10wave.cpp, gfx11wave.cpp and gfx12wave.cpp in AMD's
 * rocprof-trace-decoder. */
#include "issue_cycles.h"

#include <sys/param.h>

#include "token_layout.h"
#include "util/macros.h"

/* Leaves room to double any figure for a wave64. */
#define MAX_CYCLES (UINT16_MAX / 2u)

#define GFX10_FIRST_SLOW_VALU 12u
#define GFX10_LAST_SLOW_VALU 17u
#define GFX12_DOUBLE_PRECISION 146u
#define GFX12_DOUBLE_PRECISION_DERATED 147u

/* The first opcode takes `cycles`, and each further one a cycle more. */
struct cycle_range {
    uint8_t first, last, cycles;
    uint8_t first_level, last_level;
};

#define CYCLES(first_, last_, cycles_, first_level_, last_level_)                                  \
    {                                                                                              \
        .first = (first_), .last = (last_), .cycles = (cycles_), .first_level = (first_level_),    \
        .last_level = (last_level_)                                                                \
    }

// clang-format off
static const struct cycle_range ranges[] = {
    /*     opcodes   cycles generations */
    CYCLES( 11,  11,  4,    GFX10, GFX12), /* transcendental */
    CYCLES( 13,  13,  2,    GFX10, GFX12), /* VALU instructions that block the unit */
    CYCLES( 14,  14,  4,    GFX10, GFX12),
    CYCLES( 15,  15, 16,    GFX10, GFX12),
    CYCLES( 30,  34,  1,    GFX10, GFX10_3), /* flat */
    CYCLES( 28,  32,  2,    GFX11, GFX12),
    CYCLES( 33,  34,  1,    GFX11, GFX12), /* global and scratch */
    CYCLES( 36,  40,  1,    GFX10, GFX10_3),
    CYCLES( 35,  40,  1,    GFX11, GFX12),
    CYCLES( 42,  46,  1,    GFX10, GFX12), /* LDS writes */
    CYCLES( 47,  48,  1,    GFX10, GFX12), /* buffers */
    CYCLES( 49,  54,  1,    GFX10, GFX12),
    CYCLES( 55,  66,  1,    GFX10, GFX12), /* samples */
    CYCLES( 68,  71,  1,    GFX10, GFX12), /* images */
    CYCLES( 72,  78,  2,    GFX10, GFX12),
    CYCLES(103, 104,  8,    GFX10, GFX12), /* ray intersections */
    CYCLES(105, 106, 11,    GFX10, GFX12),
    CYCLES(116, 116,  2,    GFX11, GFX12), /* VALU that writes EXEC */
    CYCLES(118, 118,  6,    GFX11, GFX12), /* the ray-tracing stack */
    CYCLES(121, 121, 10,    GFX12, GFX12),
    CYCLES(140, 140,  8,    GFX12, GFX12), /* matrix */
    CYCLES(141, 141, 16,    GFX12, GFX12),
    CYCLES(142, 142, 32,    GFX12, GFX12),
    CYCLES(143, 143, 64,    GFX12, GFX12),
    CYCLES(152, 152,  3,    GFX12, GFX12), /* SALU */
    CYCLES(155, 155,  2,    GFX12, GFX12),
    CYCLES(156, 156,  5,    GFX12, GFX12),
    CYCLES(222, 255,  1,    GFX12, GFX12), /* block stores */
};
// clang-format on

static void multiply(uint16_t *cycles, uint32_t factor)
{
    *cycles = (uint16_t)MIN(*cycles * factor, MAX_CYCLES);
}

void issue_cycles_fill(uint16_t cycles[256], enum gfx_level level, uint64_t header)
{
    for (size_t opcode = 0; opcode < 256; opcode++)
        cycles[opcode] = 1;
    for (const struct cycle_range *range = ranges; range != ranges + ARRAY_LENGTH(ranges); range++)
        if (level >= range->first_level && level <= range->last_level)
            for (uint32_t opcode = range->first; opcode <= range->last; opcode++)
                cycles[opcode] = (uint16_t)(range->cycles + opcode - range->first);

    /* The header says how slow the chip's double precision is. */
    uint32_t rate_field =
        level < GFX11 ? bits(header, HEADER_GFX10_DOUBLE_RATE) : bits(header, HEADER_DOUBLE_RATE);
    uint32_t rate = rate_field ? 1u << (rate_field - 1) : 1;
    if (level < GFX11) {
        for (size_t opcode = GFX10_FIRST_SLOW_VALU; opcode <= GFX10_LAST_SLOW_VALU; opcode++)
            multiply(&cycles[opcode], rate);
    } else if (level == GFX12) {
        multiply(&cycles[GFX12_DOUBLE_PRECISION], rate);
        multiply(&cycles[GFX12_DOUBLE_PRECISION_DERATED],
                 rate << bits(header, HEADER_DOUBLE_DERATE));
    }
}
