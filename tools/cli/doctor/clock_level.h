/* SPDX-License-Identifier: MIT */
/* The GPU's performance level in sysfs, which a step must leave as it found it. */
#pragma once

#include <limits.h>

#include "doctor/findings.h"

struct clock_level {
    char path[PATH_MAX];
    char name[32]; /* empty if it cannot be read */
};

struct clock_level clock_level_read(const struct gpu_facts *gpu);

/* Writes the level back if that is allowed. RADV's own capture does not. */
void clock_level_restore(const struct clock_level *level);

/* Whether the level is `before` again, or auto where only root could have written it back. */
void check_clock_level(struct findings *findings, const struct gpu_facts *gpu,
                       const struct clock_level *before);
