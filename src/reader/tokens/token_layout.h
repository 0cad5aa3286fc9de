/* SPDX-License-Identifier: MIT */
/* How each generation lays out its tokens. They are little-endian, begin on a nibble, give their
 * type in their low bits, and carry the time since the token before. */
#pragma once

#include "reader/decoder.h"
#include "token_fields.h"

/* What the decoder does with a token. */
enum token_kind {
    TOKEN_UNDEFINED,
    TOKEN_IGNORED, /* only its time counts */
    TOKEN_INSTRUCTION,
    TOKEN_WAVE_START,
    TOKEN_WAVE_END,
    TOKEN_JUMP_TARGET, /* where a wave went after it wrote its program counter */

    /* From GFX10. */
    TOKEN_HEADER,
    TOKEN_SHORT_TIME,
    TOKEN_TIMESTAMP,
    TOKEN_STATUS,
    TOKEN_VALU,
    TOKEN_IMMEDIATE,
    TOKEN_IMMEDIATE_MASK,
    TOKEN_READY, /* these waves could issue their next instruction */
    TOKEN_REGISTER,
    TOKEN_INITIATOR,
    TOKEN_EVENT,
    TOKEN_WAVE_START_EXTENDED, /* GFX12: bytes with bit 0 set follow it */

    TOKEN_GFX9_MISC,
    TOKEN_GFX9_TIMESTAMP,
    TOKEN_GFX9_ISSUE,
    TOKEN_GFX9_REGISTER,
    TOKEN_GFX9_COMPUTE_REGISTER,
    TOKEN_GFX9_GRAPHICS_EVENT,
    TOKEN_GFX9_COMPUTE_EVENT,
};

/* The values of GFX9_MISC_KIND. */
#define GFX9_MISC_KIND_MASK 0xE000u
enum {
    GFX9_MISC_TIME_RESET = 1,
    GFX9_MISC_PACKET_LOST = 2,
};

/* Instruction classes that follow those of enum sqtt_category. */
enum {
    CLASS_UNCOUNTED = SQTT_CATEGORY_COUNT, /* an instruction issued again, or the next SIMD's */
    CLASS_TRAP_ENTRY,
    CLASS_TRAP_RETURN,
};

/* From GFX10, the opcode of a jump or a call. */
#define OPCODE_SET_PC 5u

struct bit_field {
    uint32_t shift, mask;
};

static inline uint32_t bits(uint64_t token, unsigned high, unsigned low)
{
    return (uint32_t)(token >> low & ((UINT64_C(2) << (high - low)) - 1));
}

static inline uint32_t bit_field_get(struct bit_field field, uint64_t token)
{
    return (uint32_t)(token >> field.shift) & field.mask;
}

/* Holds for a token if (token & mask) == value. */
struct bit_test {
    uint32_t mask, value;
};

static inline bool bit_test_holds(struct bit_test test, uint64_t token)
{
    return ((uint32_t)token & test.mask) == test.value;
}

/* Lists end with an entry of zeros. */
struct token_type {
    uint8_t kind;
    uint8_t pattern, pattern_bits;
    uint8_t bits;
    struct bit_field delta;
};

struct opcode_range {
    uint8_t first, count;
    uint8_t class;
};

/* Where a wave runs: its unit (shader array, CU or WGP, and SIMD), and its slot there. */
struct wave_fields {
    struct bit_field unit, slot;
};

struct token_layout {
    /* A later list overrides an earlier one. */
    const struct token_type *types[3];
    const struct opcode_range *opcodes[3];
    bool is_gfx9;
    uint8_t delta_scale_log2;

    struct wave_fields wave_start, wave_end;
    struct bit_field wave_pipe, wave_lanes;
    struct bit_test wave_is_compute;
    struct bit_field instruction_slot, instruction_opcode;
    struct bit_field instruction_is_doubled; /* a wave64 that runs as two halves */
    struct bit_field target_slot;
    bool ready_is_late; /* by one cycle */

    /* From GFX10. */
    struct bit_test timestamp_is_delta, timestamp_is_real_time;
    struct bit_test timestamp_reports_loss, status_reports_loss;
    uint8_t timestamp_shift, timestamp_width;
};
