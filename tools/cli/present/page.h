/* SPDX-License-Identifier: MIT */
/* The HTML report: the files in page/, then a view's figures as JSON. */
#pragma once

#include "output/destination.h"
#include "reader/profile.h"

struct shader_view;

/* Refuses a profile that no browser could hold. `frame_option` is the text of --frame, or NULL.
 * `shaders` is NULL for a page without hot spots. Returns 0 or -errno. */
int page_write(const struct destination *destination, const struct profile *profile,
               const struct shader_view *shaders, const char *frame_option, struct error *error);
