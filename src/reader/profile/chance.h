/* SPDX-License-Identifier: MIT */
/* One-sided p-values: how likely noise alone is to give a difference at least this large. */
#pragma once

#include <stddef.h>

/* Of Student's t. `t` is not negative, and `degrees` is at least 1. */
double chance_of_t(double t, size_t degrees);

struct proportion {
    double hits, tries;
};

/* That `larger` is so far above `smaller`, by a G-test. 1 if it is not above it. */
double chance_of_proportions(struct proportion larger, struct proportion smaller);
