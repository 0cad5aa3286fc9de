/* SPDX-License-Identifier: MIT */
/* A capture as the core sees it: why it was taken, and who waits for it. */
#pragma once

#include <stdatomic.h>

#include "capture.h"
#include "requests.h"
#include "trigger/triggers.h"

/* What a device's captures, finishing on the worker thread, share with its session. */
struct capture_history {
    _Atomic uint64_t buffer_size_bytes; /* grows with each overflow */
    uint64_t frame_ns, frame_end_ns;    /* of the latest frame, or 0; under the device's lock */
    atomic_bool is_ending;              /* no more work will come */
};

/* The session writes it up to capture_stop; then it belongs to the worker thread. */
struct session_capture {
    struct capture capture;
    struct capture_history *history;
    struct trigger_range range;
    struct request request;
    enum frame_source frame_source;
    struct hitches hitches;  /* for TRIGGER_SLOW_FRAME and TRIGGER_HITCH */
    uint64_t missed_submits; /* that went by while another thread was stuck in the driver */
    bool ended_early;        /* the program ended inside the range */
};

/* NULL when out of memory. capture_finish() frees it. */
struct session_capture *session_capture_create(struct device *device,
                                               struct capture_history *history,
                                               const struct trigger_range *range,
                                               uint64_t named_after);

static inline struct capture_extent session_capture_extent(const struct session_capture *current)
{
    return (struct capture_extent){
        .by_frame = current->range.by_frame,
        .first = current->range.first,
        .last = current->range.last,
    };
}
