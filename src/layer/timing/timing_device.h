/* SPDX-License-Identifier: MIT */
/* The timing back end's state for one device. */
#pragma once

#include "calibration.h"
#include "invocations.h"
#include "label_path.h"
#include "query_cache.h"
#include "scratch.h"

struct timing_queue {
    /* Under the queue's lock. */
    struct scratch_ring scratch;
    uint32_t last_serial;         /* counts the submissions with insertions */
    struct label_path label_path; /* of the queue labels */

    /* The worker thread's: when a submission that it has since read was last seen unfinished. */
    uint64_t busy_until_ns;
};

struct timing_device {
    struct query_cache cache;
    struct calibration calibration;
    struct invocation_pools invocation_pools;
    _Atomic uint64_t next_seed; /* for a recording's samples */
    /* Guards `chain_count`, and the fields of `struct queries` that say so. It is held across
     * Vulkan calls that do not wait. No lock is taken under it. */
    pthread_mutex_t lock;
    uint64_t chain_count;
    /* For each queue, the serial of the last submission with insertions that has finished. The GPU
     * writes it. */
    struct host_buffer progress;
    atomic_size_t backlog_bytes; /* held by submissions that the worker has yet to read */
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
