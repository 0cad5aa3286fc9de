/* SPDX-License-Identifier: MIT */
/* Collects the timestamps that the host cannot (host_reads.h), by adding command buffers to a
 * submission: resets before the program's, and copies of the results after them. Each execution so
 * gets results of its own, however often its command buffer is submitted while pending. The price
 * is that the GPU drains at the end of each batch. */
#pragma once

#include "core/submission.h"
#include "row_builder.h"
#include "scratch.h"

/* Where the GPU leaves a submission's results. */
struct collection {
    struct result_buffer *results; /* the caller is one of its readers */
    const struct stamp *stamps;
    uint32_t serial;
};

/* The room that an execution's results take, in stamps. Its invocation counts follow its stamps. */
size_t insertions_result_count(const struct recording *primary);
const struct invocations *collection_invocations(const struct collection *collection,
                                                 const struct timed_execution *execution);

/* Passes the submission down with its insertions, and sets the `gap` of executions that share
 * queries. Or it gives the reason why it has submitted nothing. */
enum gap submit_with_insertions(struct submission *submission, struct timed_execution *executions,
                                size_t stamp_count, struct collection *collection,
                                VkResult *result);

/* Whether another queue may have used the primary's queries during that submission. Ask after it
 * has finished. */
bool results_are_contested(const struct recording *primary, uint32_t queue, uint32_t serial);
