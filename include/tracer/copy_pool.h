/* SPDX-License-Identifier: MIT */
/* GPU memory for the copies of a capture. A buffer is used again once every job that it holds has
 * run, so a long capture needs only as much as is in flight. One thread at a time may use a pool.
 */
#pragma once

#include <pthread.h>

#include "rewrite/copier.h"
#include "winsys/buffer.h"
#include "winsys/job.h"

struct copy_buffer;

struct copy_pool {
    struct winsys_device *device;
    struct copy_buffer *used; /* In the order of their last use. */
    uint64_t next_bytes;
    pthread_t thread;
    bool has_thread;

    /* Guards the rest, which is shared with the thread. No lock is taken under it. */
    pthread_mutex_t lock;
    struct copy_buffer *spare;
    uint64_t spare_bytes;
    uint64_t expected_bytes; /* What the job that is being copied may still ask for. */
    bool thread_is_working;
};

void copy_pool_init(struct copy_pool *pool, struct winsys_device *device);

/* Every job has run. */
void copy_pool_finish(struct copy_pool *pool);

/* The next job's copy will take about this much more. For a large job, a thread allocates the
 * memory and maps its pages meanwhile, which takes longer than writing the copy. */
void copy_pool_expect(struct copy_pool *pool, uint64_t bytes);

bool copy_pool_allocate(struct copy_pool *pool, uint32_t min_dwords, struct copier_block *block);

/* Call it when a job was sent that may use the last block, or any allocated since the last call. */
void copy_pool_job_sent(struct copy_pool *pool, const struct winsys_fence *fence);
