/* SPDX-License-Identifier: MIT */
/* Takes a capture with RADV's own tracing. RADV writes only to "/tmp/<process name>_<time>.rgp", so
 * it is given a process name that leads into a private folder there. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct radv_run {
    char folder[64];
};

/* Returns 0 or -errno. */
int radv_run_prepare(struct radv_run *run);

/* In the process that will be captured: turns the layer off, and RADV's capture on. */
void radv_run_set_variables(const struct radv_run *run);

/* Moves the capture into `folder`, and removes the private one. False if there is no capture. */
bool radv_run_collect(const struct radv_run *run, const char *folder, char path[PATH_MAX]);
