/* SPDX-License-Identifier: MIT */
/* The command buffers that the layer adds to a submission: resets before the program's, and copies
 * of the results after them. Each execution so gets results of its own, however often its command
 * buffer is submitted while pending. */
#pragma once

#include "core/submission.h"
#include "row_builder.h"
#include "scratch.h"

/* Where the GPU leaves a submission's results. */
struct collection {
    struct result_buffer
        *results; /* NULL if there are none; else one of its readers is the caller's */
    const struct stamp *stamps;
    uint32_t serial;
};

/* Passes the submission down, and fills `first_stamp` and `gap` for each of its executions. */
VkResult submit_and_collect(struct submission *submission, struct timed_execution *executions,
                            struct collection *collection);

/* Whether another queue may have used the primary's queries during that submission. Ask after it
 * has finished. */
bool results_are_contested(const struct recording *primary, uint32_t queue, uint32_t serial);
