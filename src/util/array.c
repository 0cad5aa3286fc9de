/* SPDX-License-Identifier: MIT */
#include "util/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/huge_array.h"
#include "util/macros.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
/* Clearing one huge page takes as long as faulting in this much in small pages. */
#define HUGE_FROM_BYTES ((size_t)128 << 10)

bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = *capacity ? *capacity * 2 : 8;
    if (grown < needed)
        grown = needed;

    void *memory;
    memcpy(&memory, items, sizeof(memory));
    memory = reallocarray(memory, grown, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof(memory));
    *capacity = grown;
    return true;
}

void *huge_alloc(size_t bytes)
{
    bytes = (size_t)align_up(bytes, HUGE_PAGE_BYTES);
    void *memory = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    if (memory)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void array_move(void *items, size_t used_bytes, void *memory)
{
    void *old;
    memcpy(&old, items, sizeof(old));
    if (used_bytes)
        memcpy(memory, old, used_bytes);
    free(old);
    memcpy(items, &memory, sizeof(memory));
}

bool array_grow_huge(void *items, size_t *capacity, size_t count, size_t needed, size_t item_size)
{
    if (needed < HUGE_FROM_BYTES / item_size || needed > SIZE_MAX / 4 / item_size)
        return array_grow(items, capacity, needed, item_size);

    /* Room that stays untouched costs nothing, and saves moving the array again. */
    size_t bytes = (size_t)align_up(needed * item_size * 2, HUGE_PAGE_BYTES);
    void *memory = huge_alloc(bytes);
    if (!memory)
        return false;
    array_move(items, count * item_size, memory);
    *capacity = bytes / item_size;
    return true;
}
