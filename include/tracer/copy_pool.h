/* SPDX-License-Identifier: MIT */
/* GPU memory for the copies of a capture. A buffer is used again once every job that it holds has
 * run, so a long capture needs only as much as is in flight. */
#pragma once

#include "rewrite/copier.h"
#include "winsys/buffer.h"
#include "winsys/job.h"

struct copy_buffer;

/* Zero-initialise all but `device`. */
struct copy_pool {
    struct winsys_device *device;
    struct copy_buffer *buffers; /* In the order of their last use. */
    uint64_t next_bytes;
};

bool copy_pool_allocate(struct copy_pool *pool, uint32_t min_dwords, struct copier_block *block);

/* Call it when a job was sent that may use the last block, or any allocated since the last call. */
void copy_pool_job_sent(struct copy_pool *pool, const struct winsys_fence *fence);

/* Every job has run. */
void copy_pool_finish(struct copy_pool *pool);
