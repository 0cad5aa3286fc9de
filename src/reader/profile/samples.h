/* SPDX-License-Identifier: MIT */
/* Fits the costs of a sampled capture's commands, and splits its rows by them. */
#pragma once

#include "reader/context_timing.h"
#include "reader/fit.h"
#include "reader/profile.h"
#include "timing_row.h"

/* A command of a row, or several that cannot be told apart. */
struct row_part {
    const struct sampled_command *names; /* NULL for time that no command explains */
    uint32_t commands;
    uint32_t group; /* the fit's, or PROFILE_NONE */
    double time_ns;
    bool is_separate; /* its time is that of one kind of command */
};

struct samples {
    const struct context_timing *log;
    struct fit fit;
    uint32_t *unknowns;       /* by command */
    struct fit_group *groups; /* as in the fit */
    struct sampled_row *rows; /* sorted by `place` */

    /* Of the row that was split last. */
    ARRAY_OF(struct row_part) parts;
    ARRAY_OF(uint32_t) unfitted;
    struct sampled_command unfitted_names;
};

/* Returns 0 or -ENOMEM. Always finish the samples. */
int samples_init(struct samples *samples, const struct context_timing *log);
void samples_finish(struct samples *samples);

/* Fills `parts`, whose times add up to the row's corrected time, or leaves it empty if the
 * context file does not describe the row. Returns 0 or -ENOMEM. */
int samples_split(struct samples *samples, const struct timing_row *row);
