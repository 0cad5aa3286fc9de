/* SPDX-License-Identifier: MIT */
/* The numbers are those of LLVM's AMDGPU target. */
#include "shader_code.h"

#include "chip.h"

#define LITERAL 0xff
#define ABSENT 0x1000 /* In place of an opcode that a generation lacks. */

unsigned by_generation(unsigned gfx9, unsigned gfx10, unsigned gfx11)
{
    return chip.generation < GFX10 ? gfx9 : chip.generation < GFX11 ? gfx10 : gfx11;
}

static bool is_among(unsigned opcode, unsigned first, unsigned count)
{
    return opcode - first < count;
}

static enum unit unit_of_sopp(unsigned opcode)
{
    bool is_gfx12 = chip.generation == GFX12;
    if (opcode == by_generation(1, 1, 48))
        return UNIT_END;
    if (opcode == by_generation(2, 2, 32) || is_among(opcode, by_generation(4, 4, 33), 6))
        return UNIT_BRANCH;
    if (opcode == by_generation(12, 12, 9) || (is_gfx12 && opcode >= 64))
        return UNIT_WAIT;
    if (opcode == by_generation(10, 10, 61))
        return UNIT_BARRIER;
    if (opcode == by_generation(16, 16, 54))
        return UNIT_MESSAGE;
    /* s_waitcnt_depctr, s_delay_alu and s_barrier_wait */
    if (opcode == by_generation(ABSENT, 35, 8) || opcode == by_generation(ABSENT, ABSENT, 7) ||
        (is_gfx12 && opcode == 20))
        return UNIT_NONE;
    return opcode == 31 ? UNIT_UNKNOWN : UNIT_IMMEDIATE; /* 31 is s_code_end */
}

static struct instruction read_scalar(uint32_t word)
{
    bool first_is_literal = bits(word, 0, 8) == LITERAL,
         has_literal = first_is_literal || bits(word, 8, 8) == LITERAL;
    struct instruction it = {.unit = UNIT_SCALAR, .opcode = bits(word, 16, 7), .dwords = 1};
    if (word >> 23 == 0x17f) {
        it.format = FORMAT_SOPP;
        it.unit = unit_of_sopp(it.opcode);
    } else if (word >> 23 == 0x17e) {
        it.format = FORMAT_SOPC;
        it.dwords += has_literal;
    } else if (word >> 23 == 0x17d) {
        it.format = FORMAT_SOP1;
        it.opcode = bits(word, 8, 8);
        it.dwords += first_is_literal;
        if (is_among(it.opcode, by_generation(29, 32, 72), 2))
            it.unit = UNIT_SET_PC;
        else if (is_among(it.opcode, by_generation(ABSENT, ABSENT, 76), 4))
            it.unit = UNIT_MESSAGE; /* s_sendmsg_rtn and s_barrier_signal */
    } else if (word >> 28 == 0xb) {
        it.format = FORMAT_SOPK;
        it.opcode = bits(word, 23, 5);
        it.dwords += it.opcode == by_generation(20, 21, 19); /* s_setreg_imm32_b32 */
        if (is_among(it.opcode, by_generation(ABSENT, 23, 24), 4))
            it.unit = UNIT_WAIT;
    } else {
        it.format = FORMAT_SOP2;
        it.opcode = bits(word, 23, 7);
        it.dwords += has_literal || is_among(it.opcode, 69, 2); /* s_fmaak_f32 and s_fmamk_f32 */
    }
    return it;
}

/* A literal, SDWA, DPP or DPP8. */
static bool needs_dword(unsigned source)
{
    return source == LITERAL || is_among(source, 0xf9, 2) || is_among(source, 0xe9, 2);
}

static struct instruction read_short_vector(uint32_t word)
{
    unsigned opcode = word >> 25;
    bool has_constant = is_among(opcode, by_generation(23, 44, 44), 2) ||
                        is_among(opcode, by_generation(36, 55, 55), 2) ||
                        (chip.generation == GFX10 && is_among(opcode, 32, 2));
    return (struct instruction){
        .unit = UNIT_VECTOR,
        .format = opcode == 0x3f ? FORMAT_VOP1 : FORMAT_OTHER,
        .opcode = bits(word, 9, 8),
        .dwords = 1u + (has_constant || needs_dword(bits(word, 0, 9))),
    };
}

static struct instruction read_long_vector(const uint32_t words[2])
{
    bool is_longer = needs_dword(bits(words[1], 0, 9)) || bits(words[1], 9, 9) == LITERAL ||
                     bits(words[1], 18, 9) == LITERAL;
    return (struct instruction){
        .unit = UNIT_VECTOR,
        .format = words[0] >> 24 == 0xcc ? FORMAT_OTHER : FORMAT_VOP3,
        .opcode = bits(words[0], 16, 10),
        .dwords = 2u + is_longer,
    };
}

static struct instruction plain(enum unit unit, unsigned dwords)
{
    return (struct instruction){.unit = unit, .dwords = dwords};
}

static struct instruction read_dual(const uint32_t words[2])
{
    bool has_constant =
        is_among(bits(words[0], 22, 4), 1, 2) || is_among(bits(words[0], 17, 5), 1, 2);
    return plain(UNIT_VECTOR, 2u + (has_constant || bits(words[0], 0, 9) == LITERAL ||
                                    bits(words[1], 0, 9) == LITERAL));
}

static struct instruction read_vector_memory(uint32_t word)
{
    unsigned prefix = word >> 26;
    if (chip.generation == GFX12) {
        bool exists = prefix == 0x31 || prefix == 0x34 || prefix == 0x39 || prefix == 0x3b;
        return plain(exists ? UNIT_VECTOR_MEMORY : UNIT_UNKNOWN, 3);
    }
    if (prefix == 0x3c) /* An image, perhaps with a list of address registers. */
        return plain(UNIT_VECTOR_MEMORY, 2 + by_generation(0, bits(word, 1, 2), bits(word, 0, 1)));
    return plain(
        prefix == 0x37 || prefix == 0x38 || prefix == 0x3a ? UNIT_VECTOR_MEMORY : UNIT_UNKNOWN, 2);
}

struct instruction instruction_read(const uint32_t words[2])
{
    uint32_t word = words[0], prefix = word >> 26;
    if (word >> 31 == 0)
        return read_short_vector(word);
    if (word >> 30 == 2)
        return read_scalar(word);
    if (prefix == by_generation(0x30, 0x3d, 0x3d))
        return (struct instruction){
            .unit = UNIT_SCALAR_MEMORY,
            .format = FORMAT_SMEM,
            .opcode = chip.generation == GFX12 ? bits(word, 13, 6) : bits(word, 18, 8),
            .dwords = 2,
        };
    if (prefix == by_generation(0x31, 0x3e, 0x3e))
        return plain(UNIT_EXPORT, 2);
    if (prefix == 0x36)
        return plain(UNIT_LDS, 2);
    if (prefix == by_generation(0x34, 0x35, 0x35) ||
        word >> 24 == by_generation(ABSENT, 0xcc, 0xcc))
        return read_long_vector(words);
    if (prefix == by_generation(0x35, 0x32, ABSENT)) /* Interpolation. */
        return plain(UNIT_VECTOR, 1);
    if (chip.generation >= GFX11 && prefix == 0x32)
        return read_dual(words);
    if (chip.generation >= GFX11 &&
        prefix == 0x33) /* Interpolation, or the load of an attribute. */
        return word >> 24 == 0xcd ? plain(UNIT_VECTOR, 2) : plain(UNIT_LDS, 1);
    return read_vector_memory(word);
}
