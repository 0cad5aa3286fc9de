/* SPDX-License-Identifier: MIT */
#include "util/recycler.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* With AddressSanitizer, using a spare block is an error, as it is with freed memory. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

#define PREFETCHED_BYTES ((size_t)768)

struct spare_block {
    struct spare_block *next;
};

/* The first whose blocks are large enough, or RECYCLER_CLASSES. */
static size_t class_for(size_t size)
{
    size_t size_class = 0;
    while (size_class < RECYCLER_CLASSES && RECYCLER_SMALLEST_BYTES << size_class < size)
        size_class++;
    return size_class;
}

void recycler_init(struct recycler *recycler)
{
    *recycler = (struct recycler){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void recycler_empty(struct recycler *recycler)
{
    struct spare_block *spare[RECYCLER_CLASSES], *block, *next;
    pthread_mutex_lock(&recycler->lock);
    memcpy(spare, recycler->spare, sizeof(spare));
    memset(recycler->spare, 0, sizeof(spare));
    recycler->spare_bytes = 0;
    pthread_mutex_unlock(&recycler->lock);

    for (size_t size_class = 0; size_class < RECYCLER_CLASSES; size_class++) {
        LL_FOREACH_SAFE (spare[size_class], block, next)
            free(block);
    }
}

void *recycler_alloc(struct recycler *recycler, size_t *size)
{
    size_t size_class = class_for(*size);
    if (size_class == RECYCLER_CLASSES)
        return malloc(*size);

    size_t bytes = *size = RECYCLER_SMALLEST_BYTES << size_class;
    pthread_mutex_lock(&recycler->lock);
    struct spare_block *block = recycler->spare[size_class], *next = block ? block->next : NULL;
    recycler->spare[size_class] = next;
    recycler->spare_bytes -= block ? bytes : 0;
    pthread_mutex_unlock(&recycler->lock);
    if (!block)
        return malloc(bytes);

    /* The next block will then be in this core's cache when it is needed. */
    for (size_t at = 0; next && at < bytes && at < PREFETCHED_BYTES; at += CACHE_LINE_BYTES)
        __builtin_prefetch((char *)next + at, 1);
    ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return block;
}

void recycler_free(struct recycler *recycler, void *block, size_t size)
{
    size_t size_class = class_for(size);
    pthread_mutex_lock(&recycler->lock);
    bool is_kept =
        size_class < RECYCLER_CLASSES && recycler->spare_bytes + size <= RECYCLER_MAX_SPARE_BYTES;
    if (is_kept) {
        struct spare_block *spare = block;
        ASAN_POISON_MEMORY_REGION(spare + 1, size - sizeof(*spare));
        LL_PREPEND(recycler->spare[size_class], spare);
        recycler->spare_bytes += size;
    }
    pthread_mutex_unlock(&recycler->lock);
    if (!is_kept)
        free(block);
}
