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
/* Call it for each merged row with a time, before that can reach the CSV: it ends the row's record.
 */
void sample_log_note_row(struct sample_log *log, const struct row *row);
void sample_log_finish(struct sample_log *log);
