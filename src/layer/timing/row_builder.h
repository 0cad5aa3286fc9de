/* SPDX-License-Identifier: MIT */
/* Turns finished submissions, their command logs and their timestamps into rows. */
#pragma once

#include "gpu_clock.h"
#include "invocations.h"
#include "queries.h"
#include "row_merger.h"

/* Why a row has no time. */
enum gap {
    GAP_NONE,
    GAP_UNPROBED,
    GAP_UNSUPPORTED,
    GAP_NO_TIMESTAMPS,
    GAP_SEVERAL_QUEUES,
    GAP_SIMULTANEOUS,
    GAP_SPECIAL_SUBMIT,
    GAP_NO_MEMORY,
    GAP_BACKLOG,
    GAP_NOT_KEPT,
    GAP_UNFINISHED,
    GAP_UNAVAILABLE,
    GAP_WRAPPED,
    GAP_KINDS,
};

struct gap_text {
    const char *word;        /* for the CSV */
    const char *explanation; /* for the result message */
};

extern const struct gap_text gap_texts[GAP_KINDS];

struct timed_execution {
    struct recording *recording; /* NULL if unprobed */
    size_t first_stamp;
    struct pass_counts *pass_counts; /* may be NULL */
    enum gap gap;                    /* for all of its commands */
};

struct timed_submission {
    uint32_t queue, valid_bits;
    const char *queue_name, *queue_labels;
    /* Optional, and may be emptied: the labels that earlier command buffers left open. */
    struct label_stack *open_labels;
    uint64_t frame, number;
    uint64_t earliest_ns, seen_ns; /* CPU times before and after its timestamps */
    const struct stamp *stamps;
    size_t execution_count;
    struct timed_execution *executions;
};

struct row_builder {
    const struct settings *settings;
    struct row_sink *sink;
    struct row_sink *command_sink; /* optional: also gets each timed command, unmerged */
    /* Optional. Called for the first draw or dispatch after each bind. */
    void (*note_pipeline)(struct row_builder *builder, const struct pipeline *pipeline);
    /* Optional. Called as pass number `pass_count` begins. Only `labels` is never NULL. */
    void (*note_pass)(struct row_builder *builder, const struct pass_description *pass,
                      const struct label_stack *labels, const struct invocations *invocations);
    struct gpu_clock clock;
    uint32_t queue_count;
    struct row_queue **queues; /* each made at its first submission */
    uint64_t frame, batch_count, pass_count;
    uint64_t unisolated_count;      /* timed commands */
    uint64_t gap_counts[GAP_KINDS]; /* commands, or command buffers that have no log */
};

/* These return false when out of memory. */
bool row_builder_init(struct row_builder *builder, const struct settings *settings,
                      uint32_t queue_count, const struct gpu_clock *clock, struct row_sink *sink);
/* Takes submissions in the order in which they were made. */
bool row_builder_add(struct row_builder *builder, const struct timed_submission *submission);
/* Gives the sink the rows that were still being merged. */
void row_builder_finish(struct row_builder *builder);
