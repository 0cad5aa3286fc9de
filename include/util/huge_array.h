/* SPDX-License-Identifier: MIT */
/* Arrays that are filled while the GPU waits. A large one goes into huge pages, since touching
 * small pages for the first time takes longer than filling them. */
#pragma once

#include "util/array.h"

/* NULL when out of memory; free() it. */
void *huge_alloc(size_t bytes);
/* Copies an array into `memory`, which takes the place of its own. `items` as for array_grow(). */
void array_move(void *items, size_t used_bytes, void *memory);
bool array_grow_huge(void *items, size_t *capacity, size_t count, size_t needed, size_t item_size);

/* As ARRAY_RESERVE, but it keeps only the first `count` items. */
#define ARRAY_RESERVE_HUGE(array, needed)                                                          \
    ((needed) <= (array)->capacity ||                                                              \
     array_grow_huge(&(array)->items, &(array)->capacity, (array)->count, (needed),                \
                     sizeof(*(array)->items)))
