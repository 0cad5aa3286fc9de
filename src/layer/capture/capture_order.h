/* SPDX-License-Identifier: MIT */
/* A capture as the core sees it: why it was taken, and who waits for it. */
#pragma once

#include <stdatomic.h>

#include "capture.h"
#include "requests.h"
#include "trigger/triggers.h"

/* What a device's captures, finishing on the writer thread, share with its session. */
struct capture_history {
    _Atomic uint64_t buffer_size_bytes; /* grows with each overflow */
    atomic_bool is_ending;              /* no more work will come */
};

/* The session writes it up to capture_stop; then it belongs to the writer thread. */
struct capture_order {
    struct capture capture;
    struct capture_history *history;
    struct trigger_window window;
    struct request request;
    enum frame_source frame_source;
    uint64_t slow_frame, slow_frame_ns; /* for TRIGGER_SLOW_FRAME */
    bool ended_early;                   /* the program ended inside the window */
};

/* NULL when out of memory. capture_finish() frees it. */
struct capture_order *capture_order_create(struct device *device, struct capture_history *history,
                                           const struct trigger_window *window);
