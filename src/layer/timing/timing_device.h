/* SPDX-License-Identifier: MIT */
/* The timing back end's state for one device. */
#pragma once

#include "query_cache.h"
#include "scratch.h"

/* Under its queue's lock. */
struct timing_queue {
    struct scratch_ring scratch;
    uint32_t last_serial; /* counts the submissions whose end the GPU reports */
};

struct timing_device {
    struct query_cache cache;
    /* Guards `chain_count` and what recordings note of their
     * submissions. Taken last. */
    pthread_mutex_t lock;
    uint64_t chain_count;
    /* For each queue the GPU writes the serial of its last finished submission here. The worker
     * thread thus needs no Vulkan call, and can still read results while the process exits. */
    struct host_buffer progress;
    atomic_size_t backlog_bytes; /* held by submissions that the worker has yet to read */
    atomic_bool exiting;
    struct timing_queue queues[];
};

static inline struct timing_device *timing_device_of(const struct device *device)
{
    return device->backend_data;
}

static inline uint32_t queue_number(const struct queue *queue)
{
    return (uint32_t)(queue - queue->device->queues);
}

/* Serials wrap. */
static inline bool serial_is_after(uint32_t serial, uint32_t other)
{
    return (int32_t)(serial - other) > 0;
}

static inline bool serial_is_pending(const struct timing_device *timing, uint32_t queue,
                                     uint32_t serial)
{
    const _Atomic uint32_t *finished = timing->progress.data;
    return serial_is_after(serial, atomic_load_explicit(&finished[queue], memory_order_acquire));
}
