/* SPDX-License-Identifier: MIT */
#include "util/array.h"

#include <stdlib.h>
#include <string.h>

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
