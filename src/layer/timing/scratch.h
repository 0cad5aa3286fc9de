/* SPDX-License-Identifier: MIT */
/* The command buffers and result memory that the layer adds to one queue's submissions. They are
 * recycled a few dozen submissions at a time, behind one fence, and nothing waits for that. Results
 * may wait longer for the worker thread; command buffers, which cost far more, do not. */
#pragma once

#include "core/device.h"
#include "query_cache.h"

struct result_buffer {
    struct result_buffer *prev, *next;
    struct host_buffer buffer;
    size_t capacity, used; /* in stamps */
    atomic_uint readers;   /* any thread may decrease it */
};

struct scratch {
    struct scratch *prev, *next;
    VkCommandPool pool;
    VkFence fence;
    ARRAY_OF(VkCommandBuffer) command_buffers;
    size_t used_command_buffers;
    struct result_buffer *results; /* NULL until some are collected */
};

/* Under its queue's lock. Zero-initialise it. The lists have the oldest first. */
struct scratch_ring {
    struct scratch *current;
    struct scratch *retired;
    size_t retired_command_buffers;
    struct result_buffer *written; /* the GPU has done with these */
};

/* A driver maps memory for each command buffer, and a process may have only 65,530 mappings. */
#define SCRATCH_MAX_COMMAND_BUFFERS 2048

/* Whether so many command buffers await the GPU that no more may be added. */
bool scratch_ring_is_backlogged(const struct scratch_ring *ring, const struct device *device);
/* Gives the scratch for one submission, with `stamps` zeroed results at `*first_stamp`. NULL when
 * out of memory. It may submit a fence to the queue. */
struct scratch *scratch_ring_reserve(struct scratch_ring *ring, struct queue *queue, size_t stamps,
                                     size_t *first_stamp);
/* The queue must be idle. */
void scratch_ring_finish(struct scratch_ring *ring, struct device *device);

/* Gives a command buffer in the recording state. Null when out of memory, or when one submission
 * needs more than SCRATCH_MAX_COMMAND_BUFFERS. */
VkCommandBuffer scratch_begin_commands(struct scratch *scratch, struct device *device);
