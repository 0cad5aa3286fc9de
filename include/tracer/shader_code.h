/* SPDX-License-Identifier: MIT */
/* Copies of the shaders in the driver's memory. One thread at a time may use a store. */
#pragma once

#include "sqtt/chip.h"
#include "util/array.h"

/* RADV ends each shader's instructions with at least five s_code_end, for debuggers (emit_program
 * in aco_assembler.cpp). s_endpgm is no guide: a shader may have several, or none. */
#define SHADER_END_MARKER 0xbf9f0000u
#define SHADER_END_MARKERS 5

/* It lives as long as its store. */
struct shader_code {
    uint64_t address;
    uint64_t hash;
    uint32_t count;
    bool jumps;        /* It has an s_setpc_b64 or s_swappc_b64, so it may go on in other code. */
    bool ends_in_jump; /* Its last instruction is s_setpc_b64. */
    uint32_t dwords[];
};

/* Where a store finds code. */
struct shader_memory {
    void *user;
    /* Copies up to `size` bytes and returns their number: 0 if the CPU cannot reach them. */
    size_t (*read)(void *user, uint64_t address, void *to, size_t size);
    /* Optional. Sees each shader that was read. */
    void (*was_read)(void *user, const struct shader_code *code);
};

/* Fill in the first two, and zero the rest. */
struct shader_store {
    struct shader_memory memory;
    enum gfx_level level;
    /* Raise it whenever the driver may have freed a shader and put another in its place. */
    uint64_t epoch;
    struct shader_location *locations;
    ARRAY_OF(struct shader_code *) codes;
    ARRAY_OF(uint32_t) scratch;
};

void shader_store_finish(struct shader_store *store);

/* The instructions at `address`, read at most once in an epoch. NULL if the CPU cannot reach them,
 * if they have no end, or when out of memory. */
const struct shader_code *shader_store_read(struct shader_store *store, uint64_t address);

/* Takes a copy of instructions that were read earlier, in this epoch. `count` is not 0. */
void shader_store_put(struct shader_store *store, uint64_t address, const uint32_t *dwords,
                      uint32_t count);
