/* SPDX-License-Identifier: MIT */
/* Tells the context file which commands each row of a sampled capture holds. A command is described
 * once, and numbered, so that a row is a short list. */
#pragma once

#include "context/writer.h"
#include "row.h"

struct sample_log {
    struct row_sink sink; /* takes each timed command, before it is merged */
    struct context_writer *context;
    struct known_command *known;
    uint32_t described_count;

    /* The row that is open. */
    uint64_t batch, event_index, time_ns;
    ARRAY_OF(uint32_t) commands;
};

/* A failure is kept by `context`. */
void sample_log_init(struct sample_log *log, struct context_writer *context);
/* Writes the open row. Call it when no further command can join that. */
void sample_log_end_row(struct sample_log *log);
void sample_log_finish(struct sample_log *log);
