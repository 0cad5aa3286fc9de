/* SPDX-License-Identifier: MIT */
/* Users mean a frame when they ask for a capture, but a process may never make one, or no more.
 * This decides when a device that goes on submitting stops waiting, and takes submits instead. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/clock.h"

#define PATIENCE_FOR_FIRST_FRAME_NS (2 * NS_PER_SECOND)
/* Long enough to sit out a hitch, or a loading screen that seldom presents. */
#define PATIENCE_FOR_NEXT_FRAME_NS (10 * NS_PER_SECOND)

/* Of all of a process's devices. */
struct frame_outlook {
    uint64_t frames_ended;
    bool has_frames, expects_frames; /* one of those that still exist does */
};

/* Zero-initialise it. */
struct patience {
    bool is_started;
    uint64_t since_ns, frames_ended;
};

/* Ask at each submit at which a request waits. */
static inline bool patience_has_run_out(struct patience *patience, struct frame_outlook outlook,
                                        uint64_t now_ns)
{
    if (!patience->is_started || patience->frames_ended != outlook.frames_ended)
        *patience = (struct patience){true, now_ns, outlook.frames_ended};
    uint64_t waited_ns = now_ns - patience->since_ns;
    if (outlook.has_frames)
        return waited_ns >= PATIENCE_FOR_NEXT_FRAME_NS;
    return !outlook.expects_frames || waited_ns >= PATIENCE_FOR_FIRST_FRAME_NS;
}
