/* SPDX-License-Identifier: MIT */
/* The table of each generation. It is a header so that the decoder's hot loop is compiled with the
 * positions of the fields as constants.
 *
 * Sources: SQ_THREAD_TRACE_WORD_* in the kernel's gc_9_0_sh_mask.h, the MIT source of AMD's
 * rocprof-trace-decoder, and tinygrad's sqtt.py for the two execution tokens. */
#pragma once

#include "token_layout.h"

// clang-format off
#define BITS(high, low) {.shift = (low), .mask = (2u << ((high) - (low))) - 1}
#define BITS_ARE(high, low, number) \
    {.mask = ((2u << ((high) - (low))) - 1) << (low), .value = (number) << (low)}
#define NEVER {.mask = 0, .value = 1}
#define NO_DELTA {0}

#define TYPE(kind_, pattern_, pattern_bits_, bits_, ...) \
    {.kind = (kind_), .pattern = (pattern_), .pattern_bits = (pattern_bits_), .bits = (bits_), \
     .delta = __VA_ARGS__}

/*       kind                        pattern, bits  length  delta */
static const struct token_type gfx9_types[] = {
    TYPE(TOKEN_GFX9_MISC,                0x0, 4,    16,     BITS(11, 4)),
    TYPE(TOKEN_GFX9_TIMESTAMP,           0x1, 4,    64,     NO_DELTA),
    TYPE(TOKEN_GFX9_REGISTER,            0x2, 4,    64,     BITS(4, 4)),
    TYPE(TOKEN_WAVE_START,               0x3, 4,    32,     BITS(4, 4)),
    TYPE(TOKEN_IGNORED,                  0x4, 4,    16,     BITS(4, 4)), /* wave allocation */
    TYPE(TOKEN_GFX9_COMPUTE_REGISTER,    0x5, 4,    48,     BITS(4, 4)),
    TYPE(TOKEN_WAVE_END,                 0x6, 4,    16,     BITS(4, 4)),
    TYPE(TOKEN_GFX9_GRAPHICS_EVENT,      0x7, 4,    16,     BITS(4, 4)),
    TYPE(TOKEN_GFX9_COMPUTE_EVENT,       0x8, 4,    16,     BITS(4, 4)),
    TYPE(TOKEN_GFX9_GRAPHICS_EVENT,      0x9, 4,    16,     BITS(4, 4)),
    TYPE(TOKEN_INSTRUCTION,              0xA, 4,    16,     BITS(4, 4)),
    TYPE(TOKEN_JUMP_TARGET,              0xB, 4,    64,     BITS(4, 4)),
    TYPE(TOKEN_IGNORED,                  0xC, 4,    48,     BITS(4, 4)), /* a shader's own data */
    TYPE(TOKEN_GFX9_ISSUE,               0xD, 4,    32,     BITS(4, 4)),
    TYPE(TOKEN_IGNORED,                  0xE, 4,    64,     BITS(4, 4)), /* counters */
    TYPE(TOKEN_GFX9_COMPUTE_REGISTER,    0xF, 4,    48,     BITS(4, 4)),
    {0},
};

static const struct token_type gfx10_types[] = {
    TYPE(TOKEN_INSTRUCTION,             0x02, 3,    20,     BITS(6, 4)),
    TYPE(TOKEN_VALU,                    0x03, 3,    12,     BITS(5, 3)),
    TYPE(TOKEN_IGNORED,                 0x00, 4,     4,     NO_DELTA), /* padding */
    TYPE(TOKEN_SHORT_TIME,              0x08, 4,     8,     BITS(7, 4)),
    TYPE(TOKEN_REGISTER,                0x09, 4,    64,     BITS(6, 4)),
    TYPE(TOKEN_IMMEDIATE,               0x0D, 4,    12,     BITS(6, 4)),
    TYPE(TOKEN_IGNORED,                 0x0E, 4,     8,     BITS(5, 4)), /* ALU execution */
    TYPE(TOKEN_IGNORED,                 0x0F, 4,     8,     BITS(5, 4)), /* memory execution */
    TYPE(TOKEN_IMMEDIATE_MASK,          0x04, 5,    24,     BITS(7, 5)),
    TYPE(TOKEN_READY,                   0x14, 5,    24,     BITS(7, 5)),
    TYPE(TOKEN_IGNORED,                 0x05, 5,    20,     BITS(7, 5)), /* wave allocation */
    TYPE(TOKEN_WAVE_END,                0x15, 5,    20,     BITS(7, 5)),
    TYPE(TOKEN_IGNORED,                 0x06, 5,    52,     BITS(7, 5)), /* a shader's own data */
    TYPE(TOKEN_IGNORED,                 0x16, 5,    28,     BITS(7, 5)), /* the same, short */
    TYPE(TOKEN_WAVE_START,              0x0C, 5,    32,     BITS(6, 5)),
    TYPE(TOKEN_WAVE_START,              0x1C, 5,    48,     BITS(6, 5)),
    TYPE(TOKEN_TIMESTAMP,               0x01, 7,    64,     NO_DELTA),
    TYPE(TOKEN_HEADER,                  0x11, 7,    64,     NO_DELTA),
    TYPE(TOKEN_JUMP_TARGET,             0x21, 7,    64,     BITS(10, 8)),
    TYPE(TOKEN_IGNORED,                 0x31, 7,    64,     BITS(8, 7)), /* utilisation counters */
    TYPE(TOKEN_STATUS,                  0x51, 7,    24,     BITS(15, 7)),
    TYPE(TOKEN_INITIATOR,               0x71, 7,    64,     BITS(9, 7)),
    TYPE(TOKEN_EVENT,                   0x61, 8,    24,     BITS(10, 8)),
    TYPE(TOKEN_EVENT,                   0xE1, 8,    32,     BITS(10, 8)),
    {0},
};

static const struct token_type gfx11_types[] = {
    TYPE(TOKEN_TIMESTAMP,               0x01, 7,    48,     NO_DELTA),
    TYPE(TOKEN_IGNORED,                 0x31, 7,    48,     BITS(8, 7)), /* utilisation counters */
    {0},
};

static const struct token_type gfx12_types[] = {
    TYPE(TOKEN_INSTRUCTION,             0x02, 3,    20,     BITS(5, 3)),
    TYPE(TOKEN_IGNORED,                 0x05, 5,    24,     BITS(7, 5)), /* wave allocation */
    TYPE(TOKEN_WAVE_START_EXTENDED,     0x1C, 5,    40,     BITS(6, 5)),
    TYPE(TOKEN_IGNORED,                 0x16, 6,    48,     BITS(8, 6)), /* three lane counts */
    TYPE(TOKEN_TIMESTAMP,               0x01, 7,    64,     NO_DELTA),
    TYPE(TOKEN_IGNORED,                 0x06, 7,    56,     BITS(9, 7)), /* a shader's own data */
    TYPE(TOKEN_IGNORED,                 0x46, 7,    32,     BITS(9, 7)), /* the same, short */
    TYPE(TOKEN_IGNORED,                 0x66, 7,    24,     BITS(9, 7)), /* one lane count */
    TYPE(TOKEN_JUMP_TARGET,             0x21, 7,    72,     BITS(10, 8)),
    {0},
};

#define OPCODES(first_, last, class_) \
    {.first = (first_), .count = (last) - (first_) + 1, .class = (class_)}

static const struct opcode_range gfx9_opcodes[] = {
    OPCODES(  0,   0, SQTT_CATEGORY_SMEM),
    OPCODES(  1,   1, SQTT_CATEGORY_SALU),
    OPCODES(  2,   3, SQTT_CATEGORY_VMEM),
    OPCODES(  4,   4, SQTT_CATEGORY_FLAT),
    OPCODES(  5,   5, SQTT_CATEGORY_VALU),
    OPCODES(  6,   6, SQTT_CATEGORY_LDS),
    OPCODES(  7,   7, CLASS_TRAP_RETURN), /* any write of the PC */
    OPCODES(  8,   9, SQTT_CATEGORY_EXPORT),
    OPCODES( 12,  12, SQTT_CATEGORY_JUMP),
    OPCODES( 13,  13, SQTT_CATEGORY_NEXT),
    OPCODES( 14,  14, SQTT_CATEGORY_FLAT),
    OPCODES( 15,  15, SQTT_CATEGORY_MESSAGE),
    OPCODES( 16,  16, SQTT_CATEGORY_SMEM),
    OPCODES( 17,  17, SQTT_CATEGORY_SALU),
    OPCODES( 18,  18, SQTT_CATEGORY_VALU),
    OPCODES( 28,  28, SQTT_CATEGORY_VALU), /* matrix */
    OPCODES( 29,  29, CLASS_TRAP_ENTRY),
    {0},
};

static const struct opcode_range gfx10_opcodes[] = {
    OPCODES(  0,   0, SQTT_CATEGORY_SALU),
    OPCODES(  1,   2, SQTT_CATEGORY_SMEM),
    OPCODES(  3,   3, SQTT_CATEGORY_JUMP),
    OPCODES(  4,   4, SQTT_CATEGORY_NEXT),
    OPCODES(  5,   5, SQTT_CATEGORY_SALU), /* a write of the PC */
    OPCODES(  6,   6, CLASS_TRAP_ENTRY),
    OPCODES(  7,   7, SQTT_CATEGORY_SALU),
    OPCODES(  8,   8, SQTT_CATEGORY_TRAP), /* a fatal halt */
    OPCODES(  9,   9, SQTT_CATEGORY_MESSAGE),
    OPCODES( 10,  18, SQTT_CATEGORY_VALU),
    OPCODES( 19,  19, SQTT_CATEGORY_IMMED), /* a barrier's wait */
    OPCODES( 20,  21, SQTT_CATEGORY_EXPORT),
    OPCODES( 30,  34, SQTT_CATEGORY_FLAT),
    OPCODES( 35,  40, SQTT_CATEGORY_VMEM), /* global and scratch */
    OPCODES( 41,  46, SQTT_CATEGORY_LDS),
    OPCODES( 47,  66, SQTT_CATEGORY_VMEM), /* buffers and samples */
    OPCODES( 68,  78, SQTT_CATEGORY_VMEM), /* images */
    OPCODES(103, 106, SQTT_CATEGORY_BVH),
    OPCODES(110, 111, SQTT_CATEGORY_LDS),
    OPCODES(112, 113, SQTT_CATEGORY_SALU), /* sub-vector loops */
    OPCODES(117, 117, CLASS_TRAP_RETURN),
    {0},
};

static const struct opcode_range gfx11_opcodes[] = {
    OPCODES( 28,  32, SQTT_CATEGORY_FLAT),
    OPCODES( 33,  34, SQTT_CATEGORY_VMEM),
    OPCODES(114, 114, SQTT_CATEGORY_SALU), /* 114 to 116 write EXEC */
    OPCODES(115, 116, SQTT_CATEGORY_VALU),
    OPCODES(118, 118, SQTT_CATEGORY_LDS), /* the ray-tracing stack */
    {0},
};

static const struct opcode_range gfx12_opcodes[] = {
    OPCODES( 16,  17, CLASS_UNCOUNTED),
    OPCODES(112, 113, CLASS_UNCOUNTED),
    OPCODES(118, 118, SQTT_CATEGORY_BVH),
    OPCODES(121, 121, SQTT_CATEGORY_BVH),
    OPCODES(122, 122, SQTT_CATEGORY_MESSAGE), /* a barrier's signal */
    OPCODES(135, 137, SQTT_CATEGORY_SALU),
    OPCODES(138, 138, SQTT_CATEGORY_MESSAGE), /* joining a barrier */
    OPCODES(140, 143, SQTT_CATEGORY_VALU), /* matrix */
    OPCODES(146, 147, SQTT_CATEGORY_VALU), /* double precision */
    OPCODES(150, 151, SQTT_CATEGORY_SMEM), /* prefetches */
    OPCODES(152, 152, SQTT_CATEGORY_SALU),
    OPCODES(153, 153, SQTT_CATEGORY_VALU),
    OPCODES(155, 156, SQTT_CATEGORY_SALU),
    OPCODES(222, 255, SQTT_CATEGORY_VMEM), /* block stores */
    {0},
};
// clang-format on

static const struct token_layout gfx9_layout = {
    .types = {gfx9_types},
    .opcodes = {gfx9_opcodes},
    .is_gfx9 = true,
    .delta_scale_log2 = 2,
    .wave_start = {.unit = BITS(9, 5), .slot = BITS(15, 10)},
    .wave_end = {.unit = BITS(9, 5), .slot = BITS(15, 10)},
    .wave_pipe = BITS(17, 16),
    .wave_lanes = BITS(28, 22),
    .wave_is_compute = BITS_ARE(20, 19, 0),
    .instruction_slot = BITS(10, 5),
    .instruction_opcode = BITS(15, 11),
    .target_slot = BITS(10, 5),
};

static const struct token_layout gfx10_layout = {
    .types = {gfx10_types},
    .opcodes = {gfx10_opcodes},
    .wave_start = {.unit = BITS(12, 7), .slot = BITS(17, 13)},
    .wave_end = {.unit = BITS(13, 8), .slot = BITS(19, 15)},
    .wave_pipe = BITS(22, 21),
    .wave_lanes = BITS(31, 25),
    .wave_is_compute = BITS_ARE(23, 23, 1),
    .instruction_slot = BITS(12, 8),
    .instruction_opcode = BITS(19, 13),
    .instruction_is_doubled = BITS(7, 7),
    .target_slot = BITS(15, 11),
    .ready_is_late = true,
    .timestamp_is_delta = BITS_ARE(15, 14, 1),
    .timestamp_is_real_time = BITS_ARE(15, 14, 2),
    .timestamp_reports_loss = NEVER,
    .status_reports_loss = BITS_ARE(16, 16, 1),
    .timestamp_shift = 16,
    .timestamp_width = 48,
};

static const struct token_layout gfx11_layout = {
    .types = {gfx10_types, gfx11_types},
    .opcodes = {gfx10_opcodes, gfx11_opcodes},
    .wave_start = {.unit = BITS(12, 7), .slot = BITS(17, 13)},
    .wave_end = {.unit = BITS(13, 8), .slot = BITS(19, 15)},
    .wave_pipe = BITS(22, 21),
    .wave_lanes = BITS(31, 25),
    .wave_is_compute = BITS_ARE(23, 23, 1),
    .instruction_slot = BITS(12, 8),
    .instruction_opcode = BITS(19, 13),
    .instruction_is_doubled = BITS(7, 7),
    .target_slot = BITS(15, 11),
    .ready_is_late = true,
    .timestamp_is_delta = BITS_ARE(9, 9, 0),
    .timestamp_is_real_time = BITS_ARE(9, 8, 2),
    .timestamp_reports_loss = BITS_ARE(9, 8, 1),
    .status_reports_loss = NEVER,
    .timestamp_shift = 12,
    .timestamp_width = 36,
};

static const struct token_layout gfx12_layout = {
    .types = {gfx10_types, gfx11_types, gfx12_types},
    .opcodes = {gfx10_opcodes, gfx11_opcodes, gfx12_opcodes},
    .wave_start = {.unit = BITS(13, 7), .slot = BITS(19, 15)},
    .wave_end = {.unit = BITS(14, 8), .slot = BITS(19, 15)},
    .wave_pipe = BITS(21, 20),
    .wave_lanes = BITS(31, 25),
    .wave_is_compute = BITS_ARE(22, 22, 1),
    .instruction_slot = BITS(11, 7),
    .instruction_opcode = BITS(19, 12),
    .instruction_is_doubled = BITS(6, 6),
    .target_slot = BITS(15, 11),
    .timestamp_is_delta = BITS_ARE(7, 7, 0),
    .timestamp_is_real_time = BITS_ARE(8, 7, 1),
    .timestamp_reports_loss = BITS_ARE(8, 7, 2),
    .status_reports_loss = NEVER,
    .timestamp_shift = 12,
    .timestamp_width = 52,
};

/* NULL for GFX8. */
static inline const struct token_layout *token_layout_of(enum gfx_level level)
{
    static const struct token_layout *const layouts[GFX_LEVEL_COUNT] = {
        [GFX9] = &gfx9_layout,   [GFX10] = &gfx10_layout,   [GFX10_3] = &gfx10_layout,
        [GFX11] = &gfx11_layout, [GFX11_5] = &gfx11_layout, [GFX11_7] = &gfx11_layout,
        [GFX12] = &gfx12_layout,
    };
    return layouts[level];
}
