/* SPDX-License-Identifier: MIT */
/* Tells a growth in a row's cost per frame from chance. docs/comparing.md states the method. */
#pragma once

#include "reader/order.h"

/* One row in one capture. It took no time in the frames that have no sample. */
struct frame_samples {
    /* Sorted by `key`, the time. `index` is the frame's index in the capture, below `frames`. */
    const struct order_entry *items;
    size_t count, frames;
};

double samples_per_frame(const struct frame_samples *samples);

/* One row in two captures, with a sample in each. A growth is a time per frame. */
struct growth_test {
    const struct frame_samples *before, *after;
    double limit;    /* a growth up to this does not matter */
    double risk;     /* the accepted chance of confirming a growth that is not there */
    double *scratch; /* a zero for each frame of the longer capture; it is left so */
};

/* The cost that a growth is a percentage of: the row's cost before, without chance spikes. Above 0.
 */
double growth_base(const struct growth_test *test);
/* The largest growth beyond the limit that is more than chance, or 0. */
double growth_confirm(const struct growth_test *test);
/* The growth of the frames that do the row's work, whether it is chance or not. */
double growth_observe(const struct growth_test *test);
/* Whether the frames show that the row grew by less than twice the limit. */
bool growth_is_ruled_out(const struct growth_test *test);
/* Whether noise could pass for a growth of the limit, with more than the test's risk. */
bool growth_is_noisy(const struct growth_test *test);
