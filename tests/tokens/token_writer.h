/* SPDX-License-Identifier: MIT */
/* Writes token streams for the tests, the fuzzer's seeds and the benchmark. It spells out each
 * layout itself, and shares no table with the decoder. Aborts when out of memory. */
#pragma once

#include "reader/decoder.h"
#include "rgp/contents.h"
#include "sqtt/marker.h"
#include "util/array.h"

/* Instruction tokens are those of the waves on this unit. */
#define TOKENS_TRACED_UNIT 0u
#define TOKENS_UNITS 32u
#define TOKENS_SLOTS 10u

struct tokens {
    enum gfx_level level;
    ARRAY_OF(uint8_t) bytes; /* the caller frees the items */
    size_t bit_count;
    uint64_t time;
    uint32_t pipe; /* of the tokens that follow */
    uint32_t event_count;
};

struct tokens tokens_begin(enum gfx_level level);
/* Pads to a whole block. */
void tokens_end(struct tokens *tokens);
void tokens_put(struct tokens *tokens, uint64_t value, unsigned bit_count);

/* `cycles` is a multiple of 4. */
void tokens_wait(struct tokens *tokens, uint64_t cycles);
/* A token that says nothing but the time; `random` picks its type, delta and payload. */
void tokens_filler(struct tokens *tokens, uint64_t random);
void tokens_loss(struct tokens *tokens);

void tokens_wave_start(struct tokens *tokens, uint32_t unit, uint32_t slot);
void tokens_wave_end(struct tokens *tokens, uint32_t unit, uint32_t slot);
/* BVH has no token on GFX9. TRAP enters a handler, which tokens_trap_return() leaves. */
void tokens_instruction(struct tokens *tokens, uint32_t slot, enum sqtt_category category);
/* An instruction token with GFX9's opcode or the later one. */
void tokens_opcode(struct tokens *tokens, uint32_t slot, uint32_t gfx9, uint32_t later);
/* On GFX9 it precedes each instruction token but an immediate's; later there is no such token. */
void tokens_issue(struct tokens *tokens, uint32_t slot);
void tokens_trap_return(struct tokens *tokens, uint32_t slot);
void tokens_launch(struct tokens *tokens, uint64_t program);
void tokens_work_passed(struct tokens *tokens, uint32_t stage);

void tokens_marker(struct tokens *tokens, const uint32_t *dwords, size_t count);
/* Inside its call's bracket. A dispatch has 4 x 2 x 1 groups. */
void tokens_event(struct tokens *tokens, enum marker_event event);
void tokens_bind(struct tokens *tokens, bool is_compute, uint64_t hash);
/* `text` is NULL for a pop. */
void tokens_label(struct tokens *tokens, enum marker_label kind, const char *text);
/* One that waits for all shaders, for `cycles`. */
void tokens_barrier(struct tokens *tokens, uint64_t cycles);
void tokens_commands_start(struct tokens *tokens);
void tokens_commands_end(struct tokens *tokens);

/* A marked draw or dispatch whose waves start together and last `cycles`. The first is traced, and
 * runs one VALU instruction. */
void tokens_work(struct tokens *tokens, enum marker_event event, uint32_t waves, uint64_t cycles);

/* Writes an .rgp file of ended streams to `fd`. It names the pipeline with hash 1 "sky". */
void tokens_write_rgp(int fd, const struct tokens *engines, size_t count);
/* The same, where that pipeline has a code object. Its hash must be 0. */
void tokens_write_rgp_with_code(int fd, const struct tokens *engines, size_t count,
                                const struct rgp_code_object *object, uint64_t address);
