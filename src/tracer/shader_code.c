/* SPDX-License-Identifier: MIT */
#include "tracer/shader_code.h"

#include <stdlib.h>
#include <string.h>

#include "util/hash_table.h"

/* RADV ends each shader's instructions with at least five s_code_end, for debuggers (emit_program
 * in aco_assembler.cpp). s_endpgm is no guide: a shader may have several, or none. */
#define END_MARKER 0xbf9f0000u
#define END_MARKERS 5

/* Memory may be uncached, so reads begin small and then double. */
#define FIRST_READ_DWORDS 128u
#define MAX_DWORDS (UINT32_C(1) << 22)

struct shader_location {
    uint64_t address;
    uint64_t epoch;
    const struct shader_code *code;
    UT_hash_handle hh;
};

void shader_store_finish(struct shader_store *store)
{
    HASH_FREE_ALL(store->locations, free);
    for (size_t i = 0; i < store->codes.count; i++)
        free(store->codes.items[i]);
    free(store->codes.items);
    free(store->scratch.items);
}

/* Reads into the scratch array. Returns the number of dwords before the markers, or 0. */
static uint32_t read_to_end(struct shader_store *store, uint64_t address)
{
    uint32_t have = 0, markers = 0;
    while (have < MAX_DWORDS) {
        uint32_t wanted = have ? have : FIRST_READ_DWORDS;
        if (!ARRAY_RESERVE(&store->scratch, have + wanted))
            return 0;
        uint32_t *dwords = store->scratch.items;
        size_t bytes = winsys_watch_read(store->watch, address + have * sizeof(*dwords),
                                         dwords + have, wanted * sizeof(*dwords));
        for (uint32_t end = have + (uint32_t)(bytes / sizeof(*dwords)); have < end;) {
            markers = dwords[have++] == END_MARKER ? markers + 1 : 0;
            if (markers == END_MARKERS)
                return have - END_MARKERS;
        }
        if (bytes < wanted * sizeof(*dwords))
            break;
    }
    return 0;
}

/* Both are SOP1 instructions, with neighbouring opcodes (aco_opcodes.py). Data in an instruction
 * can look like one, so `jumps` only says that a jump is possible. */
static void find_jumps(struct shader_code *code, enum gfx_level level)
{
    const uint32_t set_pc = 0xbe800000u | (level >= GFX11   ? 0x48u
                                           : level >= GFX10 ? 0x20
                                                            : 0x1d)
                                              << 8;
    for (uint32_t i = 0; i < code->count; i++)
        code->jumps |= (code->dwords[i] & 0xff80ffffu) - set_pc < 0x200;
    uint32_t last = code->dwords[code->count - 1];
    code->last_jump_sgpr = (last & ~0xffu) == set_pc ? last & 0xff : SHADER_NO_JUMP;
}

static const struct shader_code *read_code(struct shader_store *store, uint64_t address,
                                           const struct shader_code *previous)
{
    uint32_t count = read_to_end(store, address);
    if (count == 0)
        return NULL;
    size_t size = count * sizeof(uint32_t);
    uint64_t hash = XXH3_64bits(store->scratch.items, size);
    if (previous && previous->hash == hash)
        return previous;

    struct shader_code *code =
        ARRAY_RESERVE(&store->codes, store->codes.count + 1) ? malloc(sizeof(*code) + size) : NULL;
    if (!code)
        return NULL;
    *code = (struct shader_code){.address = address, .hash = hash, .count = count};
    memcpy(code->dwords, store->scratch.items, size);
    find_jumps(code, store->level);
    store->codes.items[store->codes.count++] = code;
    return code;
}

const struct shader_code *shader_store_read(struct shader_store *store, uint64_t address)
{
    struct shader_location *location;
    HASH_FIND(hh, store->locations, &address, sizeof(address), location);
    if (location && location->epoch == store->epoch)
        return location->code;
    if (!location && (location = calloc(1, sizeof(*location)))) {
        location->address = address;
        HASH_ADD_OR_FREE(store->locations, address, location);
    }
    if (!location)
        return NULL;
    location->epoch = store->epoch;
    location->code = read_code(store, address, location->code);
    return location->code;
}
