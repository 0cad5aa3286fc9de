/* SPDX-License-Identifier: MIT */
#include "util/progress.h"

#include <stdio.h>
#include <unistd.h>

void progress_show(struct progress *progress, const char *verb, double bytes, double total_bytes)
{
    if (total_bytes > 0 && isatty(STDERR_FILENO))
        progress->width = fprintf(stderr, "\rsqtt-capture: %s %.0f MiB: %3.0f%%", verb,
                                  total_bytes / (1 << 20), 100 * bytes / total_bytes);
}

void progress_clear(const struct progress *progress)
{
    if (progress->width > 0)
        fprintf(stderr, "\r%*s\r", progress->width, "");
}
