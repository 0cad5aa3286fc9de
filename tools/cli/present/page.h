/* SPDX-License-Identifier: MIT */
/* The HTML report: the files in page/, then a view's figures as JSON. */
#pragma once

#include "output/destination.h"
#include "reader/profile.h"

/* Refuses a profile that no browser could hold. `frame_option` is the text of --frame, or NULL.
 * Returns 0 or -errno. */
int page_write(const struct destination *destination, const struct profile *profile,
               const char *frame_option, struct error *error);
