/* SPDX-License-Identifier: MIT */
/* Keeps small blocks that one thread allocates and another frees, again and again. malloc() is slow
 * at that: it walks lists through memory that the other thread's core was the last to touch.
 *
 * The blocks are malloc()'s own, so they may also be reallocated or freed. Thread-safe. */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* Each class has blocks of twice the size of the one before. */
#define RECYCLER_SMALLEST_BYTES ((size_t)128)
#define RECYCLER_CLASSES 8
#define RECYCLER_MAX_SPARE_BYTES ((size_t)2 << 20)

struct recycler {
    pthread_mutex_t lock; /* no lock is taken under it */
    struct spare_block *spare[RECYCLER_CLASSES];
    size_t spare_bytes;
};

void recycler_init(struct recycler *recycler);
void recycler_finish(struct recycler *recycler);

/* The bytes that a block for `size` has room for. */
size_t recycler_room(size_t size);
/* Like malloc(). */
void *recycler_alloc(struct recycler *recycler, size_t size);
/* Like free(), for any block of malloc()'s. */
void recycler_free(struct recycler *recycler, void *memory);
