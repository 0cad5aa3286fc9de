/* SPDX-License-Identifier: MIT */
/* The recorder's memory: the finished readbacks of the latest frames. They become rows only if they
 * are written, so a frame that is never wanted costs no formatting. Worker thread only. */
#pragma once

#include "readback.h"
#include "timing_output.h"

/* Zero-initialise it. */
struct recent_frames {
    struct readback *oldest; /* a list */
    size_t size_bytes;
    uint64_t first_whole_frame; /* earlier ones have lost readbacks */
};

/* Takes over a concluded readback, and writes it to `output` too unless that is NULL. */
void recent_frames_add(struct recent_frames *recent, struct readback *readback,
                       struct timing_output *output);
/* Writes all from `first_frame` on, with a gap in each frame that was too large to keep. */
void recent_frames_write(const struct recent_frames *recent, uint64_t first_frame,
                         struct timing_output *output);
void recent_frames_finish(struct recent_frames *recent);
