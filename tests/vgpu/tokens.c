/* SPDX-License-Identifier: MIT */
#include "tokens.h"

#include "chip.h"
#include "options.h"

#define COMPUTE_REGISTERS 0xb800
#define COMPUTE_REGISTER_COUNT 128
#define USERDATA_REGISTERS 0x30d00
#define USERDATA_REGISTER_COUNT 8

/* GFX8 and 9: the type in bits 3:0, and a delta of 4 cycles in bit 4. */
enum {
    GCN_MISC = 0,
    GCN_TIMESTAMP = 1,
    GCN_REGISTER = 2,
    GCN_WAVE_START = 3,
    GCN_COMPUTE_REGISTER = 5,
    GCN_WAVE_END = 6,
    GCN_EVENT = 7,
    GCN_COMPUTE_EVENT = 8,
    GCN_INSTRUCTION = 10,
    GCN_JUMP_TARGET = 11,
    GCN_ISSUE = 13,
    GCN_PRIVATE_REGISTER = 15,
    GCN_TIME_RESET = 0x2ff0,
    GCN_STEP = 1 << 4,
};

/* GFX10 to 12: a prefix code in the low bits. */
enum {
    RDNA_TIMESTAMP = 0x01,
    RDNA_INSTRUCTION = 0x02,
    RDNA_VECTOR = 0x03,
    RDNA_REGISTER = 0x09,
    RDNA_WAVE_START = 0x0c,
    RDNA_IMMEDIATE = 0x0d,
    RDNA_HEADER = 0x11,
    RDNA_WAVE_END = 0x15,
    RDNA_JUMP_TARGET = 0x21,
    RDNA_EVENT = 0x61,
    RDNA_REGISTER_INIT = 0x71,
};

static uint64_t at(uint64_t value, unsigned bit)
{
    return value << bit;
}

static bool is_gcn(void)
{
    return chip.generation < GFX10;
}

/* Of any token that is written here but a timestamp. */
static unsigned rdna_delta(uint64_t token)
{
    uint32_t low = (uint32_t)token;
    if (bits(low, 0, 3) == RDNA_INSTRUCTION)
        return bits(low, chip.generation == GFX12 ? 3 : 4, 3);
    if (bits(low, 0, 3) == RDNA_VECTOR)
        return bits(low, 3, 3);
    if (bits(low, 0, 3) == 1 && bits(low, 3, 1)) /* RDNA_REGISTER */
        return bits(low, 4, 3);
    if (bits(low, 0, 4) == RDNA_IMMEDIATE)
        return bits(low, 4, 3);
    if (bits(low, 0, 5) == RDNA_WAVE_START)
        return bits(low, 5, 2);
    if (bits(low, 0, 5) == RDNA_WAVE_END)
        return bits(low, 5, 3);
    if (bits(low, 0, 7) == RDNA_REGISTER_INIT)
        return bits(low, 7, 3);
    return bits(low, 0, 8) == RDNA_EVENT ? bits(low, 8, 3) : 0;
}

static void put(struct tokens *tokens, uint64_t token, unsigned length_bits)
{
    if (options.real_time)
        tokens->cycles += rdna_delta(token);
    if (tokens->nibbles / 2 + 16 > tokens->capacity_bytes) {
        tokens->capacity_bytes = 2 * tokens->capacity_bytes + 4096;
        tokens->bytes = checked(realloc(tokens->bytes, tokens->capacity_bytes));
    }
    for (unsigned i = 0; i < length_bits; i += 4, token >>= 4) {
        uint8_t *byte = &tokens->bytes[tokens->nibbles / 2];
        *byte = (uint8_t)(tokens->nibbles++ % 2 ? *byte | (token & 15) << 4 : token & 15);
    }
}

void tokens_header(struct tokens *tokens, const struct wave *detailed)
{
    static const unsigned versions[] = {
        [GFX10] = 1, [GFX10_3] = 2, [GFX11] = 3, [GFX11_5] = 3, [GFX12] = 4};
    if (is_gcn()) {
        put(tokens, GCN_TIME_RESET, 16);
        put(tokens, GCN_TIMESTAMP, 64);
    } else {
        put(tokens,
            RDNA_HEADER | at(versions[chip.generation], 7) | at(detailed->simd, 13) |
                at(detailed->unit & 7, 15),
            64);
    }
}

void tokens_wait(struct tokens *tokens, uint64_t cycles)
{
    tokens->cycles += cycles;
    if (is_gcn()) {
        for (uint64_t left = cycles / 4; left; left -= smaller(left, 255))
            put(tokens, GCN_MISC | at(smaller(left, 255), 4), 16);
    } else if (chip.generation < GFX11) {
        put(tokens, RDNA_TIMESTAMP | at(1, 14) | at(cycles, 16), 64);
    } else {
        put(tokens, RDNA_TIMESTAMP | at(cycles, 12), chip.generation == GFX12 ? 64 : 48);
    }
}

void tokens_real_time(struct tokens *tokens, uint64_t timestamp)
{
    if (chip.generation < GFX11)
        put(tokens, RDNA_TIMESTAMP | at(2, 14) | at(timestamp, 16), 64);
    else if (chip.generation < GFX12)
        put(tokens, RDNA_TIMESTAMP | at(1, 9) | at(timestamp, 12), 48);
    else
        put(tokens, RDNA_TIMESTAMP | at(1, 7) | at(timestamp, 12), 64);
}

static uint64_t gcn_source(struct source source)
{
    return GCN_STEP | at(source.pipe, 5) | at(source.me, 7);
}

static uint64_t rdna_source(struct source source)
{
    return at(source.pipe, 14) | at(source.me, 16);
}

void tokens_register(struct tokens *tokens, struct source source, uint32_t address, uint32_t value)
{
    uint32_t compute_index = (address - COMPUTE_REGISTERS) / 4;
    bool is_compute = compute_index < COMPUTE_REGISTER_COUNT;
    uint64_t index = is_compute ? compute_index : address / 4;

    if (is_gcn()) {
        uint64_t common = gcn_source(source);
        if (is_compute)
            put(tokens, GCN_COMPUTE_REGISTER | common | at(index, 9) | at(value, 16), 48);
        else
            put(tokens, GCN_REGISTER | common | at(1, 15) | at(index, 16) | at(value, 32), 64);
        return;
    }

    bool is_user_data = (address - USERDATA_REGISTERS) / 4 < USERDATA_REGISTER_COUNT;
    bool flagged = is_compute || (is_user_data && chip.generation < GFX11);
    put(tokens,
        RDNA_REGISTER | at(4, 4) | at(source.pipe, 7) | at(source.me, 9) | at(flagged, 15) |
            at(index, 16) | at(value, 32),
        64);
}

/* A write of COMPUTE_DISPATCH_INITIATOR with COMPUTE_SHADER_EN. */
void tokens_dispatch(struct tokens *tokens, struct source source)
{
    if (is_gcn())
        put(tokens, GCN_PRIVATE_REGISTER | gcn_source(source) | at(1, 16), 48);
    else
        put(tokens, RDNA_REGISTER_INIT | at(4, 7) | rdna_source(source) | at(2, 18) | at(1, 20),
            64);
}

void tokens_event(struct tokens *tokens, struct source source, uint32_t event)
{
    if (is_gcn())
        put(tokens, (source.me ? GCN_COMPUTE_EVENT : GCN_EVENT) | GCN_STEP | at(event, 10), 16);
    else
        put(tokens,
            RDNA_EVENT | at(4, 8) | at(source.me ? 2 : 0, 12) | rdna_source(source) | at(event, 18),
            24);
}

static uint64_t gcn_location(const struct wave *wave)
{
    return GCN_STEP | at(wave->unit & 15, 6) | at(wave->slot, 10) | at(wave->simd, 14);
}

void tokens_wave_start(struct tokens *tokens, const struct wave *wave)
{
    enum {
        GCN_GRAPHICS_DISPATCHER = 8
    };
    struct source source = wave->source;
    uint64_t common = RDNA_WAVE_START | at(1, 5) | at(wave->simd, 8);
    uint64_t ring = source.pipe | at(source.me, 2);
    if (is_gcn())
        put(tokens,
            GCN_WAVE_START | gcn_location(wave) |
                at(source.me ? source.pipe : GCN_GRAPHICS_DISPATCHER, 16),
            32);
    else if (chip.generation == GFX12)
        put(tokens, common | at(wave->unit & 15, 10) | at(wave->slot, 15) | at(ring, 20), 32);
    else
        put(tokens, common | at(wave->unit & 7, 10) | at(wave->slot, 13) | at(ring, 21), 32);
}

void tokens_wave_end(struct tokens *tokens, const struct wave *wave)
{
    unsigned unit = wave->unit & (chip.generation == GFX12 ? 15 : 7);
    if (is_gcn())
        put(tokens, GCN_WAVE_END | gcn_location(wave), 16);
    else
        put(tokens,
            RDNA_WAVE_END | at(4, 5) | at(wave->simd, 9) | at(unit, 11) | at(wave->slot, 15), 20);
}

static void put_gcn_step(struct tokens *tokens, const struct wave *wave,
                         const struct path_step *step)
{
    enum {
        ISSUED = 2,
        IMMEDIATE = 3,
        BRANCH_TAKEN = 12
    };
    static const uint8_t classes[] = {
        [UNIT_SCALAR_MEMORY] = 0, [UNIT_SCALAR] = 1,   [UNIT_VECTOR_MEMORY] = 2, [UNIT_VECTOR] = 5,
        [UNIT_LDS] = 6,           [UNIT_SET_PC] = 7,   [UNIT_EXPORT] = 9,        [UNIT_BRANCH] = 13,
        [UNIT_MESSAGE] = 15,      [UNIT_BARRIER] = 15, [UNIT_END] = 15,
    };
    bool is_immediate = step->unit == UNIT_IMMEDIATE || step->unit == UNIT_WAIT;
    uint64_t location = at(wave->slot, 5) | at(wave->simd, 9);
    put(tokens,
        GCN_ISSUE | GCN_STEP | at(wave->simd, 5) |
            at(is_immediate ? IMMEDIATE : ISSUED, 8 + 2 * wave->slot),
        32);
    if (!is_immediate)
        put(tokens,
            GCN_INSTRUCTION | location |
                at(step->is_taken ? BRANCH_TAKEN : classes[step->unit], 11),
            16);
    if (step->target)
        put(tokens, GCN_JUMP_TARGET | location | at(step->target / 4, 16), 64);
}

static void put_rdna_step(struct tokens *tokens, const struct wave *wave,
                          const struct path_step *step)
{
    enum {
        BRANCH_TAKEN = 3
    };
    static const uint8_t opcodes[] = {
        [UNIT_SCALAR] = 0,  [UNIT_SCALAR_MEMORY] = 1, [UNIT_BRANCH] = 4,
        [UNIT_SET_PC] = 5,  [UNIT_MESSAGE] = 9,       [UNIT_BARRIER] = 19,
        [UNIT_EXPORT] = 21, [UNIT_LDS] = 41,          [UNIT_VECTOR_MEMORY] = 47,
    };
    if (step->unit == UNIT_NONE || step->unit == UNIT_END)
        return;
    uint64_t opcode = step->is_taken ? BRANCH_TAKEN : opcodes[step->unit];
    if (step->unit == UNIT_VECTOR)
        put(tokens, RDNA_VECTOR | at(1, 3) | at(wave->slot, 7), 12);
    else if (step->unit == UNIT_IMMEDIATE || step->unit == UNIT_WAIT)
        put(tokens, RDNA_IMMEDIATE | at(1, 4) | at(wave->slot, 7), 12);
    else if (chip.generation == GFX12)
        put(tokens, RDNA_INSTRUCTION | at(1, 3) | at(wave->slot, 7) | at(opcode, 12), 20);
    else
        put(tokens, RDNA_INSTRUCTION | at(1, 4) | at(wave->slot, 8) | at(opcode, 13), 20);
    if (step->target)
        put(tokens, RDNA_JUMP_TARGET | at(wave->slot, 11) | at(step->target / 4, 16),
            chip.generation == GFX12 ? 72 : 64);
}

void tokens_step(struct tokens *tokens, const struct wave *wave, const struct path_step *step)
{
    if (is_gcn())
        put_gcn_step(tokens, wave, step);
    else
        put_rdna_step(tokens, wave, step);
}

void tokens_instruction(struct tokens *tokens, const struct wave *wave, uint64_t index)
{
    tokens_step(tokens, wave, &(struct path_step){.unit = index % 4 ? UNIT_VECTOR : UNIT_SCALAR});
}

void tokens_align(struct tokens *tokens)
{
    put(tokens, 0, tokens->nibbles % 2 ? 4 : 0);
}

void tokens_take(struct tokens *tokens)
{
    if (tokens->nibbles % 2)
        tokens->bytes[0] = tokens->bytes[tokens->nibbles / 2];
    tokens->nibbles %= 2;
}
