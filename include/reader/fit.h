/* SPDX-License-Identifier: MIT */
/* Recovers the costs of commands from the times of rows that each hold several. Each row is one
 * equation: its time is the sum of its commands' costs and of one timestamp's.
 * docs/timing-internals.md has the method. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The fit's time grows with the cube of this, and its memory with the square. */
#define FIT_MAX_UNKNOWNS 2048
/* A row that takes more than this many times its fitted time gets less weight. */
#define FIT_OUTLIER_RATIO 3

struct fit_equation {
    const uint32_t *unknowns; /* one for each command, so they may repeat */
    size_t count;
    double time_ns;
};

struct fit {
    /* By unknown. Those that the equations cannot tell apart share a group, and then only their sum
     * within an equation means anything. */
    double *costs_ns;
    uint32_t *groups;
    uint32_t group_count;
    /* Of the groups' mean costs for one command: group_count rows of group_count. NULL if there
     * were no more equations than it takes to solve them. */
    double *covariance;
    double timestamp_ns; /* 0 if it is too small to tell from the noise, or cannot be separated */
    double residual;     /* the equations' absolute errors, as a share of their times */
};

/* Every unknown must be in some equation. Returns 0, -ENOMEM, or -EDOM if the times are too unlike
 * for floating point. Always finish the fit. */
int fit_solve(struct fit *fit, uint32_t unknown_count, const struct fit_equation *equations,
              size_t equation_count);
void fit_finish(struct fit *fit);
