/* SPDX-License-Identifier: MIT */
/* What report, export and diff share on the command line. All return an exit status, after a
 * message if it is not 0. */
#pragma once

#include "command.h"
#include "reader/profile.h"

#define FRAME_OPTION                                                                               \
    {                                                                                              \
        "frame", "LIST", "Read only these frames, such as 100-199."                                \
    }
#define TOP_OPTION                                                                                 \
    {                                                                                              \
        "top", "N", "How many rows of each table are printed; all (or 0) prints every row.", "20"  \
    }

/* Reads the operand, with --frame. Always finish the profile. */
int input_open(const struct arguments *arguments, size_t operand, struct profile *profile);
/* Fails for a trace whose tokens cannot be decoded. */
int input_require_figures(const char *path, const struct profile *profile);
int input_top(const struct arguments *arguments, size_t *top);

/* The exit status for a function's result. */
int exit_status(int result, const struct error *error);
