/* SPDX-License-Identifier: MIT */
/* One line on the terminal that says how much of a large file is read. */
#pragma once

/* Zero-initialise it. */
struct progress {
    int width; /* of the line shown */
};

/* Does nothing unless stderr is a terminal. */
void progress_show(struct progress *progress, const char *verb, double bytes, double total_bytes);
void progress_clear(const struct progress *progress);
