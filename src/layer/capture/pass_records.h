/* SPDX-License-Identifier: MIT */
/* The context file's `pass` and `pass_run` records. */
#pragma once

#include "context/writer.h"
#include "core/label_stack.h"
#include "core/pass_description.h"

/* Set `context` and zero the rest. One thread at a time. */
struct pass_records {
    struct context_writer *context;
    struct written_pass *written;
    uint32_t last_id;
};

struct pass_run {
    uint32_t pass;                                     /* 0 if it is not described */
    uint64_t renderpass;                               /* counts executions from 1 */
    uint32_t command_buffer, first_event, event_count; /* only in a trace */
    const struct invocations *invocations;             /* NULL unless they were counted */
};

/* Gives the id of the pass that begins under these labels, and writes its record the first time.
 * Gives 0 for a NULL description. */
uint32_t pass_records_add(struct pass_records *records, const struct pass_description *pass,
                          const struct label_stack *labels);
void pass_records_add_run(struct pass_records *records, const struct pass_run *run);
void pass_records_finish(struct pass_records *records);
