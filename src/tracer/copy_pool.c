/* SPDX-License-Identifier: MIT */
#include "tracer/copy_pool.h"

#include <stdlib.h>
#include <utlist.h>

#include "util/thread.h"

/* Buffers double in size, so that a small frame stays cheap and a large one takes few. */
#define FIRST_BYTES (UINT64_C(64) << 10)
#define LARGEST_BYTES (UINT64_C(512) << 10)
/* A smaller copy is not worth a thread. */
#define THREAD_FROM_BYTES (UINT64_C(128) << 10)
#define PAGE_BYTES 4096u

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

static struct copy_buffer *create_buffer(struct copy_pool *pool, uint64_t bytes)
{
    struct copy_buffer *buffer = calloc(1, sizeof(*buffer));
    struct winsys_refusal refusal;
    if (!buffer || winsys_buffer_create(pool->device, WINSYS_MEMORY_COMMANDS, bytes,
                                        &buffer->buffer, &refusal)) {
        free(buffer);
        return NULL;
    }
    return buffer;
}

static void add_spare(struct copy_pool *pool, struct copy_buffer *buffer)
{
    pthread_mutex_lock(&pool->lock);
    DL_APPEND(pool->spare, buffer);
    pool->spare_bytes += buffer->buffer.size;
    pthread_mutex_unlock(&pool->lock);
}

/* NULL if there is none. */
static struct copy_buffer *take_spare(struct copy_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct copy_buffer *buffer = pool->spare;
    if (buffer) {
        DL_DELETE(pool->spare, buffer);
        pool->spare_bytes -= buffer->buffer.size;
    }
    pthread_mutex_unlock(&pool->lock);
    return buffer;
}

static void reclaim_idle_buffers(struct copy_pool *pool)
{
    while (pool->used && is_idle(pool, pool->used)) {
        struct copy_buffer *oldest = pool->used;
        DL_DELETE(pool->used, oldest);
        oldest->fences.count = 0;
        add_spare(pool, oldest);
    }
}

/* The thread ends if this returns false. */
static bool needs_more_spares(struct copy_pool *pool, bool can_go_on)
{
    pthread_mutex_lock(&pool->lock);
    bool goes_on = can_go_on && pool->spare_bytes < pool->expected_bytes;
    pool->thread_is_working = goes_on;
    pthread_mutex_unlock(&pool->lock);
    return goes_on;
}

static void *prepare_spares(void *argument)
{
    struct copy_pool *pool = argument;
    struct copy_buffer *buffer;
    do {
        buffer = create_buffer(pool, LARGEST_BYTES);
        for (size_t offset = 0; buffer && offset < LARGEST_BYTES; offset += PAGE_BYTES)
            ((char *)buffer->buffer.cpu)[offset] = 0;
        if (buffer)
            add_spare(pool, buffer);
    } while (needs_more_spares(pool, buffer != NULL));
    return NULL;
}

static void join_thread(struct copy_pool *pool)
{
    if (pool->has_thread)
        pthread_join(pool->thread, NULL);
    pool->has_thread = false;
}

void copy_pool_init(struct copy_pool *pool, struct winsys_device *device)
{
    *pool = (struct copy_pool){.device = device, .next_bytes = FIRST_BYTES};
    pthread_mutex_init(&pool->lock, NULL);
}

void copy_pool_expect(struct copy_pool *pool, uint64_t bytes)
{
    pthread_mutex_lock(&pool->lock);
    pool->expected_bytes += bytes;
    bool may_start = pool->expected_bytes >= THREAD_FROM_BYTES && !pool->thread_is_working;
    pthread_mutex_unlock(&pool->lock);
    if (!may_start)
        return;

    reclaim_idle_buffers(pool);
    if (!needs_more_spares(pool, true))
        return;
    join_thread(pool);
    /* Without the thread, copy_pool_allocate() does its work. */
    pool->has_thread = thread_start(&pool->thread, "sqtt-memory", prepare_spares, pool) == 0;
}

static struct copy_buffer *find_buffer(struct copy_pool *pool, uint64_t bytes)
{
    reclaim_idle_buffers(pool);
    for (struct copy_buffer *buffer; (buffer = take_spare(pool)); destroy_buffer(buffer)) {
        if (buffer->buffer.size >= bytes)
            return buffer;
    }
    uint64_t usual = pool->next_bytes;
    pool->next_bytes = usual < LARGEST_BYTES ? 2 * usual : usual;
    return create_buffer(pool, bytes > usual ? bytes : usual);
}

static void lower_expectation(struct copy_pool *pool, uint64_t bytes)
{
    pthread_mutex_lock(&pool->lock);
    pool->expected_bytes -= bytes < pool->expected_bytes ? bytes : pool->expected_bytes;
    pthread_mutex_unlock(&pool->lock);
}

bool copy_pool_allocate(struct copy_pool *pool, uint32_t min_dwords, struct copier_block *block)
{
    struct copy_buffer *buffer = find_buffer(pool, (uint64_t)min_dwords * sizeof(uint32_t));
    if (!buffer)
        return false;
    lower_expectation(pool, buffer->buffer.size);
    buffer->open = true;
    DL_APPEND(pool->used, buffer);
    *block = (struct copier_block){
        .cpu = buffer->buffer.cpu,
        .address = buffer->buffer.address,
        .dwords = (uint32_t)(buffer->buffer.size / sizeof(uint32_t)),
    };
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
    lower_expectation(pool, UINT64_MAX);
    if (!pool->used)
        return;
    /* The list's head points back at its tail, which the copier goes on filling. */
    struct copy_buffer *newest = pool->used->prev;
    add_fence(newest, fence);
    for (struct copy_buffer *buffer = newest->prev; buffer != newest && buffer->open;
         buffer = buffer->prev) {
        add_fence(buffer, fence);
        buffer->open = false;
    }
}

void copy_pool_finish(struct copy_pool *pool)
{
    lower_expectation(pool, UINT64_MAX);
    join_thread(pool);
    DL_CONCAT(pool->used, pool->spare);
    struct copy_buffer *buffer, *next;
    DL_FOREACH_SAFE (pool->used, buffer, next)
        destroy_buffer(buffer);
    pthread_mutex_destroy(&pool->lock);
}
