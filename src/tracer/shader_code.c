/* SPDX-License-Identifier: MIT */
#include "tracer/shader_code.h"

#include <stdlib.h>
#include <string.h>

#include "util/hash_table.h"

/* Shaders lie in VRAM, which the CPU reads slowly, so reads begin small and then double. They stay
 * short, because each holds a lock that submissions need too. */
#define FIRST_READ_DWORDS 128u
#define LONGEST_READ_DWORDS 1024u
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
        if (wanted > LONGEST_READ_DWORDS)
            wanted = LONGEST_READ_DWORDS;
        if (!ARRAY_RESERVE(&store->scratch, have + wanted))
            return 0;
        uint32_t *dwords = store->scratch.items;
        size_t bytes = store->memory.read(store->memory.user, address + have * sizeof(*dwords),
                                          dwords + have, wanted * sizeof(*dwords));
        for (uint32_t end = have + (uint32_t)(bytes / sizeof(*dwords)); have < end;) {
            markers = dwords[have++] == SHADER_END_MARKER ? markers + 1 : 0;
            if (markers == SHADER_END_MARKERS)
                return have - SHADER_END_MARKERS;
        }
        if (bytes < wanted * sizeof(*dwords))
            break;
    }
    return 0;
}

/* A SOP1 instruction: its encoding, a destination, an opcode and a source (aco_assembler.cpp). */
#define SOP1_ENCODING 0xbe800000u
#define SOP1_DESTINATION_MASK 0x007f0000u
#define SOP1_OPCODE_SHIFT 8
#define SOP1_SOURCE_MASK 0xffu

/* s_swappc_b64 has the next opcode (aco_opcodes.py). */
static uint32_t set_pc_opcode(enum gfx_level level)
{
    return level >= GFX11 ? 0x48 : level >= GFX10 ? 0x20 : 0x1d;
}

/* An instruction's constant can look like a jump, so `jumps` only says that one is possible. */
static void find_jumps(struct shader_code *code, enum gfx_level level)
{
    const uint32_t set_pc = SOP1_ENCODING | set_pc_opcode(level) << SOP1_OPCODE_SHIFT;
    const uint32_t swap_pc = set_pc + (1u << SOP1_OPCODE_SHIFT);
    for (uint32_t i = 0; i < code->count; i++) {
        uint32_t operation = code->dwords[i] & ~(SOP1_DESTINATION_MASK | SOP1_SOURCE_MASK);
        code->jumps |= operation == set_pc || operation == swap_pc;
    }
    code->ends_in_jump = (code->dwords[code->count - 1] & ~SOP1_SOURCE_MASK) == set_pc;
}

/* Code that has not changed since an earlier epoch is not stored again. */
static const struct shader_code *keep_code(struct shader_store *store,
                                           const struct shader_location *location,
                                           const uint32_t *dwords, uint32_t count)
{
    size_t size = count * sizeof(*dwords);
    uint64_t hash = XXH3_64bits(dwords, size);
    if (location->code && location->code->hash == hash)
        return location->code;

    struct shader_code *code =
        ARRAY_RESERVE(&store->codes, store->codes.count + 1) ? malloc(sizeof(*code) + size) : NULL;
    if (!code)
        return NULL;
    *code = (struct shader_code){.address = location->address, .hash = hash, .count = count};
    memcpy(code->dwords, dwords, size);
    find_jumps(code, store->level);
    store->codes.items[store->codes.count++] = code;
    return code;
}

/* A new location belongs to no epoch yet. NULL when out of memory. */
static struct shader_location *find_location(struct shader_store *store, uint64_t address)
{
    struct shader_location *location;
    HASH_FIND(hh, store->locations, &address, sizeof(address), location);
    if (!location && (location = malloc(sizeof(*location)))) {
        *location = (struct shader_location){.address = address, .epoch = UINT64_MAX};
        HASH_ADD_OR_FREE(store->locations, address, location);
    }
    return location;
}

const struct shader_code *shader_store_read(struct shader_store *store, uint64_t address)
{
    struct shader_location *location = find_location(store, address);
    if (!location)
        return NULL;
    if (location->epoch == store->epoch)
        return location->code;

    uint32_t count = read_to_end(store, address);
    location->epoch = store->epoch;
    location->code = count ? keep_code(store, location, store->scratch.items, count) : NULL;
    if (location->code && store->memory.was_read)
        store->memory.was_read(store->memory.user, location->code);
    return location->code;
}

void shader_store_put(struct shader_store *store, uint64_t address, const uint32_t *dwords,
                      uint32_t count)
{
    struct shader_location *location = find_location(store, address);
    if (location) {
        location->epoch = store->epoch;
        location->code = keep_code(store, location, dwords, count);
    }
}
