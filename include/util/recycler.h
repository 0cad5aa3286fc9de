/* SPDX-License-Identifier: MIT */
/* Reuses the blocks that a program's thread allocates in every frame and the worker frees later.
 *
 * With malloc() those would take the memory that the program has just freed, which is in its cache.
 * The program's own allocations would then get what the worker has freed, which is not.
 * Thread-safe. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#include "util/macros.h"

/* Each class has blocks of twice the size of the one before. Larger blocks are not kept. */
#define RECYCLER_SMALLEST_BYTES ((size_t)256)
#define RECYCLER_CLASSES 9
#define RECYCLER_MAX_SPARE_BYTES ((size_t)8 << 20)

/* Aligned, because several threads write it, while hooks read what lies beside it. */
struct recycler {
    _Alignas(CACHE_LINE_BYTES) pthread_mutex_t lock; /* no lock is taken under it */
    struct spare_block *spare[RECYCLER_CLASSES];
    size_t spare_bytes;
};

void recycler_init(struct recycler *recycler);
/* Frees the spare blocks. The recycler can still be used. */
void recycler_empty(struct recycler *recycler);

/* Gives a block of at least `*size` bytes, and sets that to its whole size. NULL when out of
 * memory. */
void *recycler_alloc(struct recycler *recycler, size_t *size);
/* `size` is the block's whole size. */
void recycler_free(struct recycler *recycler, void *block, size_t size);
