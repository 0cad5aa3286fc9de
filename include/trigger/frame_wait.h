/* SPDX-License-Identifier: MIT */
/* A live request is for a frame, but a process may never end one, or may have stopped doing so.
 * This decides when a device that keeps submitting gives up on a frame, and captures submits
 * instead. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/clock.h"

#define FIRST_FRAME_TIMEOUT_NS (2 * NS_PER_SECOND)
/* Long enough to sit out a hitch, or a loading screen that seldom presents. */
#define NEXT_FRAME_TIMEOUT_NS (10 * NS_PER_SECOND)

/* Of all of a process's devices. */
struct frame_outlook {
    uint64_t frames_ended;
    bool has_frames, expects_frames; /* true of some device that still exists */
};

/* Zero-initialise it. */
struct frame_wait {
    bool is_started;
    uint64_t since_ns, frames_ended;
};

/* Ask at each submit at which a request waits. */
static inline bool frame_wait_has_expired(struct frame_wait *frame_wait,
                                          struct frame_outlook outlook, uint64_t now_ns)
{
    if (!frame_wait->is_started || frame_wait->frames_ended != outlook.frames_ended) {
        *frame_wait = (struct frame_wait){
            .is_started = true,
            .since_ns = now_ns,
            .frames_ended = outlook.frames_ended,
        };
    }
    uint64_t waited_ns = now_ns - frame_wait->since_ns;
    if (outlook.has_frames)
        return waited_ns >= NEXT_FRAME_TIMEOUT_NS;
    return !outlook.expects_frames || waited_ns >= FIRST_FRAME_TIMEOUT_NS;
}
