/* SPDX-License-Identifier: MIT */
/* The HTML report: the files in page/, then a view's figures as JSON. */
#pragma once

#include "output/destination.h"
#include "present/view.h"

/* Of `view` it takes the path, the frame option and the shaders; `kinds` names the table of
 * shaders, if any, that the page has beside the usual ones. Refuses a profile that no browser could
 * hold. Returns 0 or -errno. */
int page_write(const struct destination *destination, const struct profile *profile,
               struct view view, struct error *error);
