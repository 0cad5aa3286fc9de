/* SPDX-License-Identifier: MIT */
/* The name of a capture's files. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "result/outcome.h"

struct file_stem {
    char text[NAME_MAX];
};

/* "vkcube_4711_frame100", with "_truncated" after an overflow and "_cutoff" after a death. It holds
 * nothing that a shell or a terminal would act on, and looks like neither a hidden file nor an
 * option. */
struct file_stem capture_file_stem(const char *program, pid_t pid, struct capture_extent extent,
                                   enum capture_outcome outcome);
