/* SPDX-License-Identifier: MIT */
#include "util/recycler.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <utlist.h>

/* With AddressSanitizer, using a spare block is an error, as it is with freed memory. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

#define CACHE_LINE_BYTES 64
#define PREFETCHED_BYTES ((size_t)512)

struct spare_block {
    struct spare_block *next;
};

static size_t bytes_of(size_t size_class)
{
    return RECYCLER_SMALLEST_BYTES << size_class;
}

/* The first whose blocks are large enough, or RECYCLER_CLASSES. */
static size_t class_for(size_t size)
{
    size_t size_class = 0;
    while (size_class < RECYCLER_CLASSES && bytes_of(size_class) < size)
        size_class++;
    return size_class;
}

void recycler_init(struct recycler *recycler)
{
    *recycler = (struct recycler){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void recycler_finish(struct recycler *recycler)
{
    for (size_t size_class = 0; size_class < RECYCLER_CLASSES; size_class++) {
        struct spare_block *block, *next;
        LL_FOREACH_SAFE (recycler->spare[size_class], block, next)
            free(block);
    }
}

size_t recycler_room(size_t size)
{
    size_t size_class = class_for(size);
    return size_class < RECYCLER_CLASSES ? bytes_of(size_class) : size;
}

void *recycler_alloc(struct recycler *recycler, size_t size)
{
    size_t size_class = class_for(size);
    if (size_class == RECYCLER_CLASSES)
        return malloc(size);

    pthread_mutex_lock(&recycler->lock);
    struct spare_block *block = recycler->spare[size_class];
    const char *next = block ? (const char *)block->next : NULL;
    if (block) {
        recycler->spare[size_class] = block->next;
        recycler->spare_bytes -= bytes_of(size_class);
        ASAN_UNPOISON_MEMORY_REGION(block, malloc_usable_size(block));
    }
    pthread_mutex_unlock(&recycler->lock);

    /* The next block will then be in this core's cache when it is needed. */
    for (size_t at = 0; next && at < bytes_of(size_class) && at < PREFETCHED_BYTES;
         at += CACHE_LINE_BYTES)
        __builtin_prefetch(next + at, 1);
    return block ? block : malloc(bytes_of(size_class));
}

void recycler_free(struct recycler *recycler, void *memory)
{
    size_t size = malloc_usable_size(memory);
    bool is_kept = size >= bytes_of(0) && size < bytes_of(RECYCLER_CLASSES);
    if (is_kept) {
        size_t size_class = class_for(size + 1) - 1;
        pthread_mutex_lock(&recycler->lock);
        is_kept = recycler->spare_bytes + bytes_of(size_class) <= RECYCLER_MAX_SPARE_BYTES;
        if (is_kept) {
            struct spare_block *block = memory;
            ASAN_POISON_MEMORY_REGION(block + 1, size - sizeof(*block));
            LL_PREPEND(recycler->spare[size_class], block);
            recycler->spare_bytes += bytes_of(size_class);
        }
        pthread_mutex_unlock(&recycler->lock);
    }
    if (!is_kept)
        free(memory);
}
