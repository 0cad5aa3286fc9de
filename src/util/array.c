/* SPDX-License-Identifier: MIT */
#include "util/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/huge_array.h"
#include "util/macros.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
/* Clearing one huge page takes as long as faulting in this much in small ones. */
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

bool array_grow_huge(void *items, size_t *capacity, size_t count, size_t needed, size_t item_size)
{
    if (needed < HUGE_FROM_BYTES / item_size || needed > SIZE_MAX / 4 / item_size)
        return array_grow(items, capacity, needed, item_size);

    /* Room that stays untouched costs nothing, and saves moving the array again. */
    size_t bytes = (size_t)align_up(needed * item_size * 2, HUGE_PAGE_BYTES);
    void *old, *memory = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    if (!memory)
        return false;
    madvise(memory, bytes, MADV_HUGEPAGE);
    memcpy(&old, items, sizeof(old));
    if (count)
        memcpy(memory, old, count * item_size);
    free(old);
    memcpy(items, &memory, sizeof(memory));
    *capacity = bytes / item_size;
    return true;
}
