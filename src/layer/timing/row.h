/* SPDX-License-Identifier: MIT */
/* One line of a timing capture. docs/timing.md describes the columns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/pipeline.h"

/* With its terminator: the queue's labels, a separator and the command buffers' labels. */
#define ROW_LABEL_SIZE 8192

/* Strings are borrowed, and never NULL but for `gap`. */
struct row {
    uint64_t start_ns, end_ns, idle_ns, time_ns; /* meaningless with a `gap` */
    uint64_t frame, submit, batch, pass;
    uint64_t event_index, event_count, count;
    uint32_t shaders[SHADER_STAGE_COUNT];
    const char *type;             /* a static string */
    const char *gap;              /* a static string that says why there is no time, or NULL */
    const char *queue, *pipeline; /* shorter than NAME_MAX_SIZE */
    const char *label;
    const char *method; /* a static string */
    bool joined;        /* its time is in the row before it, so the two must be merged */
};

struct row_sink {
    void (*take)(struct row_sink *sink, const struct row *row);
};
