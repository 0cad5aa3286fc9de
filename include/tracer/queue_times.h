/* SPDX-License-Identifier: MIT */
/* Gives the queue events of a capture their GPU times. */
#pragma once

#include <stdbool.h>

#include "rgp/format.h"

/* The GPU writes its clock before and after a command buffer into buffers of this size. */
#define TIMESTAMP_BLOCK_BYTES ((size_t)64 * 1024)

struct timestamps {
    uint64_t start, end; /* 0 until written */
};

/* Goes through the events of one queue, in their order. */
struct queue_clock {
    const struct rgp_clock_sample *sample; /* NULL if the GPU's clock could not be read */
    uint32_t timestamp_khz;
    uint64_t busy_until; /* starts at 0 */
};

/* `measured` is NULL if the event's commands never reached the kernel. False if the event does not
 * belong in the file: a command buffer that had no work, or did not run before the trace ended. */
bool queue_clock_time_event(struct queue_clock *clock, struct rgp_queue_event *event,
                            const struct timestamps *measured);
