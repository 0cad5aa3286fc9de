/* SPDX-License-Identifier: MIT */
#include "token_writer.h"

#include <stdlib.h>
#include <string.h>

#include "rgp/writer.h"

#define GFX9_FIRST_CLOCK 0x12345000u
#define THREAD_TRACE_MARKER 0x35u

void tokens_put(struct tokens *tokens, uint64_t value, unsigned bit_count)
{
    for (unsigned bit = 0; bit < bit_count; bit += 4, value >>= 4, tokens->bit_count += 4) {
        if (tokens->bit_count % 8 == 4) {
            tokens->bytes.items[tokens->bytes.count - 1] |= (uint8_t)(value << 4);
            continue;
        }
        uint8_t *byte = ARRAY_PUSH(&tokens->bytes);
        if (!byte)
            abort();
        *byte = value & 0xF;
    }
}

static void reset_gfx9_time(struct tokens *tokens, uint64_t clock)
{
    tokens_put(tokens, 0x2000, 16);
    tokens_put(tokens, 1 | clock << 16, 64);
}

struct tokens tokens_begin(enum gfx_level level)
{
    struct tokens tokens = {.level = level};
    if (level == GFX9) {
        /* The first timestamp stands for four cycles before the reset. */
        tokens_put(&tokens, 0x0010, 16);
        reset_gfx9_time(&tokens, GFX9_FIRST_CLOCK);
    } else {
        uint64_t version = level == GFX10 ? 1 : level == GFX10_3 ? 2 : level == GFX12 ? 4 : 3;
        tokens_put(&tokens, 0x11 | version << 7, 64);
    }
    return tokens;
}

void tokens_end(struct tokens *tokens)
{
    while (tokens->bit_count % ((size_t)8 * SQTT_BLOCK_SIZE) != 0)
        tokens_put(tokens, 0, 4);
}

void tokens_wait(struct tokens *tokens, uint64_t cycles)
{
    tokens->time += cycles;
    if (tokens->level == GFX9 && cycles < 1024)
        tokens_put(tokens, cycles / 4 << 4, 16);
    else if (tokens->level == GFX9)
        reset_gfx9_time(tokens, GFX9_FIRST_CLOCK + tokens->time);
    else if (cycles >= 4 && cycles < 20)
        tokens_put(tokens, 0x8 | (cycles - 4) << 4, 8);
    else if (tokens->level < GFX11)
        tokens_put(tokens, 1 | 1 << 14 | cycles << 16, 64);
    else
        tokens_put(tokens, 1 | cycles << 12, tokens->level == GFX12 ? 64 : 48);
}

struct filler {
    enum gfx_level first, last;
    uint32_t fixed_mask, fixed; /* the type, and any flag that would say more */
    uint8_t bit_count, delta_shift, delta_bits;
};

static const struct filler fillers[] = {
    {GFX9, GFX9, 0xE00F, 0x0000, 16, 4, 8},     /* time */
    {GFX9, GFX9, 0xE00F, 0x8000, 16, 4, 8},     /* the trace stalls */
    {GFX9, GFX9, 0xF, 0x4, 16, 4, 1},           /* wave allocation */
    {GFX9, GFX9, 0xF, 0xB, 64, 4, 1},           /* jump target */
    {GFX9, GFX9, 0xF, 0xC, 48, 4, 1},           /* shader data */
    {GFX9, GFX9, 0x555550F, 0xD, 32, 4, 1},     /* issue without an immediate */
    {GFX9, GFX9, 0xF, 0xE, 64, 4, 1},           /* counters */
    {GFX10, GFX12, 0xF, 0x0, 4, 0, 0},          /* padding */
    {GFX10, GFX12, 0xF, 0xE, 8, 4, 2},          /* ALU execution */
    {GFX10, GFX12, 0xF, 0xF, 8, 4, 2},          /* memory execution */
    {GFX10, GFX12, 0x1F, 0x14, 24, 5, 3},       /* waves ready */
    {GFX10, GFX12, 0x1007F, 0x51, 24, 7, 9},    /* status */
    {GFX10, GFX12, 0x8000FF, 0xE1, 32, 8, 3},   /* an event other than the marker */
    {GFX10, GFX10_3, 0xC07F, 0x8001, 64, 0, 0}, /* real time */
    {GFX10, GFX10_3, 0x7F, 0x31, 64, 7, 2},     /* utilisation */
    {GFX10, GFX11_7, 0x1F, 0x05, 20, 5, 3},     /* wave allocation */
    {GFX10, GFX11_7, 0x1F, 0x06, 52, 5, 3},     /* shader data */
    {GFX10, GFX11_7, 0x1F, 0x16, 28, 5, 3},
    {GFX10, GFX11_7, 0x7F, 0x21, 64, 8, 3},   /* jump target */
    {GFX11, GFX11_7, 0x27F, 0x201, 48, 0, 0}, /* real time */
    {GFX11, GFX12, 0x7F, 0x31, 48, 7, 2},     /* utilisation */
    {GFX12, GFX12, 0xFF, 0x81, 64, 0, 0},     /* real time */
    {GFX12, GFX12, 0x1F, 0x05, 24, 5, 3},     /* wave allocation */
    {GFX12, GFX12, 0x7F, 0x06, 56, 7, 3},     /* shader data */
    {GFX12, GFX12, 0x7F, 0x46, 32, 7, 3},
    {GFX12, GFX12, 0x7F, 0x66, 24, 7, 3}, /* lane counts */
    {GFX12, GFX12, 0x3F, 0x16, 48, 6, 3},
    {GFX12, GFX12, 0x7F, 0x21, 72, 8, 3}, /* jump target */
};

void tokens_filler(struct tokens *tokens, uint64_t random)
{
    size_t index = (size_t)(random >> 48) % ARRAY_LENGTH(fillers);
    while (tokens->level < fillers[index].first || tokens->level > fillers[index].last)
        index = (index + 11) % ARRAY_LENGTH(fillers);
    const struct filler *filler = &fillers[index];
    uint64_t token = (random & ~(uint64_t)filler->fixed_mask) | filler->fixed;
    uint64_t delta = token >> filler->delta_shift & ((1u << filler->delta_bits) - 1);
    tokens->time += tokens->level == GFX9 ? 4 * delta : delta;
    tokens_put(tokens, token, filler->bit_count);
}

void tokens_loss(struct tokens *tokens)
{
    if (tokens->level == GFX9)
        tokens_put(tokens, 2 << 13, 16);
    else if (tokens->level < GFX11)
        tokens_put(tokens, 0x51 | 1 << 16, 24);
    else
        tokens_put(tokens, 1 | 1 << 8, tokens->level == GFX12 ? 64 : 48);
}

/* The micro engine above the pipe, in four bits. */
static uint64_t ring_bits(const struct tokens *tokens)
{
    return tokens->pipe == SQTT_PIPE_GRAPHICS ? 0 : 4 + tokens->pipe - 1;
}

void tokens_wave_start(struct tokens *tokens, uint32_t unit, uint32_t slot)
{
    uint64_t ring = ring_bits(tokens);
    if (tokens->level == GFX9)
        tokens_put(tokens, 3 | unit << 5 | slot << 10 | (ring ? ring - 4 : 8) << 16 | 64 << 22, 32);
    else if (tokens->level < GFX12)
        tokens_put(tokens, 0xC | unit << 7 | slot << 13 | ring << 21 | 63 << 25, 32);
    else
        tokens_put(tokens, 0xC | unit << 7 | slot << 15 | ring << 20 | 63 << 25, 32);
}

void tokens_wave_end(struct tokens *tokens, uint32_t unit, uint32_t slot)
{
    if (tokens->level == GFX9)
        tokens_put(tokens, 6 | unit << 5 | slot << 10, 16);
    else
        tokens_put(tokens, 0x15 | unit << 8 | slot << 15, 20);
}

void tokens_opcode(struct tokens *tokens, uint32_t slot, uint32_t gfx9, uint32_t later)
{
    if (tokens->level == GFX9)
        tokens_put(tokens, 0xA | slot << 5 | gfx9 << 11, 16);
    else if (tokens->level < GFX12)
        tokens_put(tokens, 2 | slot << 8 | later << 13, 20);
    else
        tokens_put(tokens, 2 | slot << 7 | later << 12, 20);
}

void tokens_instruction(struct tokens *tokens, uint32_t slot, enum sqtt_category category)
{
    static const uint8_t opcodes[SQTT_CATEGORY_COUNT][2] = {
        [SQTT_CATEGORY_BVH] = {0, 103},  [SQTT_CATEGORY_EXPORT] = {9, 21},
        [SQTT_CATEGORY_FLAT] = {14, 31}, [SQTT_CATEGORY_JUMP] = {12, 3},
        [SQTT_CATEGORY_LDS] = {6, 41},   [SQTT_CATEGORY_MESSAGE] = {15, 9},
        [SQTT_CATEGORY_NEXT] = {13, 4},  [SQTT_CATEGORY_SALU] = {1, 0},
        [SQTT_CATEGORY_SMEM] = {0, 1},   [SQTT_CATEGORY_TRAP] = {29, 6},
        [SQTT_CATEGORY_VALU] = {5, 10},  [SQTT_CATEGORY_VMEM] = {2, 55},
    };
    bool is_gfx9 = tokens->level == GFX9;
    if (category == SQTT_CATEGORY_IMMED && is_gfx9)
        tokens_put(tokens, 0xD | 3u << (8 + 2 * slot), 32);
    else if (category == SQTT_CATEGORY_IMMED && slot % 2)
        tokens_put(tokens, 0x4 | 1u << (8 + slot), 24);
    else if (category == SQTT_CATEGORY_IMMED)
        tokens_put(tokens, 0xD | slot << 7, 12);
    else if (category == SQTT_CATEGORY_VALU && !is_gfx9)
        tokens_put(tokens, 3 | slot << 7, 12);
    else
        tokens_opcode(tokens, slot, opcodes[category][0], opcodes[category][1]);
}

void tokens_issue(struct tokens *tokens, uint32_t slot)
{
    if (tokens->level == GFX9)
        tokens_put(tokens, 0xD | 2u << (8 + 2 * slot), 32);
}

void tokens_trap_return(struct tokens *tokens, uint32_t slot)
{
    tokens_opcode(tokens, slot, 7, 117);
}

static void put_compute_register(struct tokens *tokens, uint64_t address, uint64_t value)
{
    if (tokens->level == GFX9)
        tokens_put(tokens, 0xF | ring_bits(tokens) << 5 | address << 9 | value << 16, 48);
    else
        tokens_put(tokens, 9 | ring_bits(tokens) << 7 | 1 << 15 | address << 16 | value << 32, 64);
}

void tokens_launch(struct tokens *tokens, uint64_t program)
{
    put_compute_register(tokens, 0xC, (uint32_t)(program >> 8));
    put_compute_register(tokens, 0xD, program >> 40);
    if (tokens->level == GFX9)
        put_compute_register(tokens, 0, 1);
    else
        tokens_put(tokens, 0x71 | ring_bits(tokens) << 14 | 2 << 18 | 1 << 20, 64);
}

void tokens_work_passed(struct tokens *tokens, uint32_t stage)
{
    uint64_t ring = ring_bits(tokens);
    if (tokens->level == GFX9)
        tokens_put(tokens, (ring ? 8 : 7) | stage << 6 | THREAD_TRACE_MARKER << 10, 16);
    else
        tokens_put(tokens,
                   0x61 | (ring ? 2 << 12 | ring << 14 : stage << 14) | THREAD_TRACE_MARKER << 18,
                   24);
}

void tokens_marker(struct tokens *tokens, const uint32_t *dwords, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t write = (uint64_t)dwords[i] << 32 | (UINT64_C(0xC342) + i % 2) << 16;
        if (tokens->level == GFX9)
            tokens_put(tokens, 2 | ring_bits(tokens) << 5 | 3 << 10 | 1 << 15 | write, 64);
        else
            tokens_put(tokens, 9 | ring_bits(tokens) << 7 | write, 64);
    }
}

#define MARKER(tokens, ...)                                                                        \
    tokens_marker(tokens, (const uint32_t[]){__VA_ARGS__},                                         \
                  sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

void tokens_event(struct tokens *tokens, enum marker_event event)
{
    uint32_t number = tokens->event_count++;
    MARKER(tokens, 6 | 4 << 7);
    if (event == MARKER_EVENT_DISPATCH)
        MARKER(tokens, 6 << 7 | 1u << 31, 1, number, 4, 2, 1);
    else
        MARKER(tokens, (uint32_t)event << 7, 1, number);
    MARKER(tokens, 6 | 4 << 7 | 1 << 27);
}

void tokens_bind(struct tokens *tokens, bool is_compute, uint64_t hash)
{
    MARKER(tokens, is_compute ? 0x8C : 0xC, (uint32_t)hash, (uint32_t)(hash >> 32));
}

void tokens_label(struct tokens *tokens, enum marker_label kind, const char *text)
{
    uint32_t dwords[64] = {5 | (uint32_t)kind << 12};
    if (text) {
        dwords[1] = (uint32_t)align_up(strlen(text), 4);
        strncpy((char *)(dwords + 2), text, sizeof(dwords) - 3 * sizeof(*dwords));
    }
    tokens_marker(tokens, dwords, text ? 2 + dwords[1] / 4 : 1);
}

void tokens_barrier(struct tokens *tokens, uint64_t cycles)
{
    MARKER(tokens, 3, 1);
    MARKER(tokens, 9, 0);
    tokens_wait(tokens, cycles);
    MARKER(tokens, 4 | 3 << 29, 1 << 10);
}

void tokens_commands_start(struct tokens *tokens)
{
    MARKER(tokens, 1 | 1 << 7, 0, 0, 7);
}

void tokens_commands_end(struct tokens *tokens)
{
    MARKER(tokens, 2 | 1 << 7, 0, 0);
}

void tokens_work(struct tokens *tokens, enum marker_event event, uint32_t waves, uint64_t cycles)
{
    tokens_event(tokens, event);
    if (event == MARKER_EVENT_DISPATCH)
        tokens_launch(tokens, 0x1000);
    for (uint32_t unit = 0; unit < waves; unit++)
        tokens_wave_start(tokens, unit, 0);
    tokens_instruction(tokens, 0, SQTT_CATEGORY_VALU);
    tokens_work_passed(tokens, 0);
    tokens_wait(tokens, cycles);
    for (uint32_t unit = 0; unit < waves; unit++)
        tokens_wave_end(tokens, unit, 0);
}

void tokens_write_rgp(int fd, const struct tokens *engines, size_t count)
{
    tokens_write_rgp_with_code(fd, engines, count, NULL, 0);
}

void tokens_write_rgp_with_code(int fd, const struct tokens *engines, size_t count,
                                const struct rgp_code_object *object, uint64_t address)
{
    struct chip chip = {
        .name = "TEST",
        .level = engines[0].level,
        .engine_count = (uint32_t)count,
        .arrays_per_engine = 1,
        .cus_per_engine = 4,
        .simds_per_cu = 2,
        .waves_per_simd = 16,
        .max_shader_clock_mhz = 2000,
        .max_memory_clock_mhz = 1000,
    };
    struct rgp_trace traces[CHIP_MAX_ENGINES];
    for (uint32_t i = 0; i < count; i++) {
        chip.cu_mask[i][0] = 0xF;
        traces[i] = (struct rgp_trace){
            .engine = i, .data = engines[i].bytes.items, .size = engines[i].bytes.count};
    }
    const struct rgp_correlation correlation = {.api_hash = 1, .name = "sky"};
    const struct rgp_capture capture = {
        .chip = &chip,
        .traces = traces,
        .trace_count = count,
        .code =
            {
                .objects = object,
                .object_count = object != NULL,
                .loads = &(struct rgp_loader_event){.address = address},
                .load_count = object != NULL,
                .correlations = &correlation,
                .correlation_count = 1,
            },
    };
    struct error error;
    if (rgp_write(descriptor_of(fd), &capture, &error) != 0)
        abort();
}
