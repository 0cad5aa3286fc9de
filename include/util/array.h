/* SPDX-License-Identifier: MIT */
/* Growable arrays that report a failed allocation and keep their contents. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zero-initialise it, and free() its `items`. */
#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `needed` items in all. False when out of memory. */
#define ARRAY_RESERVE(array, needed)                                                               \
    ((needed) <= (array)->capacity ||                                                              \
     array_grow(&(array)->items, &(array)->capacity, (needed), sizeof(*(array)->items)))

/* Appends one uninitialised item and gives its address, or NULL when out of memory. */
#define ARRAY_PUSH(array)                                                                          \
    (ARRAY_RESERVE(array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

/* Appends a value. False when out of memory. */
#define ARRAY_APPEND(array, ...)                                                                   \
    (ARRAY_RESERVE(array, (array)->count + 1) &&                                                   \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))
