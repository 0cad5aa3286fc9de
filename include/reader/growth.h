/* SPDX-License-Identifier: MIT */
/* How much of the growth in a row's cost per frame is more than chance. docs/comparing.md states
 * the method. */
#pragma once

#include "reader/order.h"

/* The t-test needs this many frames on each side. */
#define GROWTH_MIN_SAMPLES 3

/* One row in one capture. It took no time in the frames that have no sample. */
struct frame_samples {
    /* Sorted by `key`, the time. `index` is the frame's index in the capture, below `frames`. */
    const struct order_entry *items;
    size_t count, frames;
};

struct growth {
    double per_frame; /* 0 if none is confirmed */
    double ratio;     /* to the cost before: 0.2 is a fifth more */
};

double samples_per_frame(const struct frame_samples *samples);

/* `risk` is the chance of confirming a growth that is not there. `scratch` has a zero for each
 * frame of `before`, and is left so. */
struct growth growth_confirm(const struct frame_samples *before, const struct frame_samples *after,
                             double risk, double *scratch);
