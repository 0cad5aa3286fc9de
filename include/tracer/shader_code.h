/* SPDX-License-Identifier: MIT */
/* Copies of the shaders in the driver's memory. One thread at a time may use a store. */
#pragma once

#include "util/array.h"
#include "winsys/watch.h"

/* It lives as long as its store. */
struct shader_code {
    uint64_t address;
    uint64_t hash;
    uint32_t count;
    bool jumps; /* It has an s_setpc_b64 or s_swappc_b64, so it may go on in other code. */
    /* If it ends with s_setpc_b64, the first SGPR of the target; else SHADER_NO_JUMP. */
    uint32_t last_jump_sgpr;
    uint32_t dwords[];
};

#define SHADER_NO_JUMP UINT32_MAX

/* Fill in the first two, and zero the rest. */
struct shader_store {
    struct winsys_watch *watch;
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
