/* SPDX-License-Identifier: MIT */
/* Where each frame lies on the time line. */
#pragma once

#include "reader/profile.h"

struct frame_span {
    bool is_known;
    int64_t start, end;
};

/* By frame name: its boundaries on the CPU, or else from its first timed event to its last. NULL
 * when out of memory. Free it. */
struct frame_span *frame_spans_create(const struct profile *profile);
