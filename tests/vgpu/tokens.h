/* SPDX-License-Identifier: MIT */
/* Encodes one shader engine's tokens. GFX8 and 9 follow the kernel's SQ_THREAD_TRACE_WORD_*
 * masks; later generations follow AMD's rocprof-trace-decoder. */
#pragma once

#include "shader_path.h"

struct tokens {
    uint8_t *bytes; /* Those not yet taken. */
    size_t nibbles, capacity_bytes;
    uint64_t cycles; /* The sum of the deltas so far; from GFX10. */
};

/* A ring, as the hardware names it. */
struct source {
    unsigned me, pipe;
};

struct wave {
    unsigned unit, simd, slot; /* The unit is a CU on GFX8 and 9, and a WGP later. */
    struct source source;
};

void tokens_header(struct tokens *tokens, const struct wave *detailed);
void tokens_wait(struct tokens *tokens, uint64_t cycles);
void tokens_real_time(struct tokens *tokens, uint64_t timestamp); /* From GFX10. */
void tokens_register(struct tokens *tokens, struct source source, uint32_t address, uint32_t value);
void tokens_dispatch(struct tokens *tokens, struct source source);
void tokens_event(struct tokens *tokens, struct source source, uint32_t event);
void tokens_wave_start(struct tokens *tokens, const struct wave *wave);
void tokens_wave_end(struct tokens *tokens, const struct wave *wave);

/* The `index`th of a fixed pattern of scalar and vector instructions. */
void tokens_instruction(struct tokens *tokens, const struct wave *wave, uint64_t index);

/* One instruction of a real shader, which takes one cycle; on GFX9, four. */
void tokens_step(struct tokens *tokens, const struct wave *wave, const struct path_step *step);

/* Pads with no-op tokens to a whole byte. */
void tokens_align(struct tokens *tokens);

/* Drops the whole bytes, which the caller has stored. */
void tokens_take(struct tokens *tokens);
