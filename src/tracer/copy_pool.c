/* SPDX-License-Identifier: MIT */
#include "tracer/copy_pool.h"

#include <stdlib.h>
#include <utlist.h>

/* Buffers double in size, so that a small frame stays cheap and a large one takes few. */
#define FIRST_BYTES (UINT64_C(64) << 10)
#define LARGEST_BYTES (UINT64_C(4) << 20)

struct copy_buffer {
    struct winsys_buffer buffer;
    ARRAY_OF(struct winsys_fence) fences; /* Of its last job on each ring. */
    bool open;                            /* The next job may use it. */
    bool fence_lost;                      /* For lack of memory. */
    struct copy_buffer *prev, *next;
};

static void destroy_buffer(struct copy_buffer *buffer)
{
    winsys_buffer_destroy(&buffer->buffer);
    free(buffer->fences.items);
    free(buffer);
}

static bool is_idle(const struct copy_pool *pool, const struct copy_buffer *buffer)
{
    if (buffer->open || buffer->fence_lost)
        return false;
    for (size_t i = 0; i < buffer->fences.count; i++) {
        if (winsys_fence_wait(pool->device, &buffer->fences.items[i], 0) != 0)
            return false;
    }
    return true;
}

static struct copy_buffer *take_idle_buffer(struct copy_pool *pool, uint64_t bytes)
{
    while (pool->buffers && is_idle(pool, pool->buffers)) {
        struct copy_buffer *oldest = pool->buffers;
        DL_DELETE(pool->buffers, oldest);
        oldest->fences.count = 0;
        if (oldest->buffer.size >= bytes)
            return oldest;
        destroy_buffer(oldest);
    }
    return NULL;
}

static struct copy_buffer *create_buffer(struct copy_pool *pool, uint64_t bytes)
{
    uint64_t usual = pool->next_bytes ? pool->next_bytes : FIRST_BYTES;
    struct copy_buffer *buffer = calloc(1, sizeof(*buffer));
    struct error error;
    if (!buffer || winsys_buffer_create(pool->device, WINSYS_MEMORY_COMMANDS,
                                        bytes > usual ? bytes : usual, &buffer->buffer, &error)) {
        free(buffer);
        return NULL;
    }
    pool->next_bytes = usual < LARGEST_BYTES ? 2 * usual : usual;
    return buffer;
}

bool copy_pool_allocate(struct copy_pool *pool, uint32_t min_dwords, struct copier_block *block)
{
    uint64_t bytes = (uint64_t)min_dwords * sizeof(uint32_t);
    struct copy_buffer *buffer = take_idle_buffer(pool, bytes);
    if (!buffer && !(buffer = create_buffer(pool, bytes)))
        return false;
    buffer->open = true;
    DL_APPEND(pool->buffers, buffer);
    *block = (struct copier_block){buffer->buffer.cpu, buffer->buffer.address,
                                   (uint32_t)(buffer->buffer.size / sizeof(uint32_t))};
    return true;
}

static void add_fence(struct copy_buffer *buffer, const struct winsys_fence *fence)
{
    size_t i = 0;
    while (i < buffer->fences.count &&
           !winsys_ring_equal(&buffer->fences.items[i].ring, &fence->ring))
        i++;
    struct winsys_fence *slot =
        i < buffer->fences.count ? &buffer->fences.items[i] : ARRAY_PUSH(&buffer->fences);
    if (slot)
        *slot = *fence;
    else
        buffer->fence_lost = true;
}

void copy_pool_job_sent(struct copy_pool *pool, const struct winsys_fence *fence)
{
    if (!pool->buffers)
        return;
    /* The list's head points back at its tail, which the copier goes on filling. */
    struct copy_buffer *newest = pool->buffers->prev;
    add_fence(newest, fence);
    for (struct copy_buffer *buffer = newest->prev; buffer != newest && buffer->open;
         buffer = buffer->prev) {
        add_fence(buffer, fence);
        buffer->open = false;
    }
}

void copy_pool_finish(struct copy_pool *pool)
{
    struct copy_buffer *buffer, *next;
    DL_FOREACH_SAFE (pool->buffers, buffer, next)
        destroy_buffer(buffer);
    pool->buffers = NULL;
}
