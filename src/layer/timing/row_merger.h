/* SPDX-License-Identifier: MIT */
/* Merges one queue's rows into units of the chosen granularity, and `interval` units into a row. */
#pragma once

#include "row.h"
#include "settings/settings.h"

struct row_merger {
    enum granularity granularity;
    uint64_t interval;
    bool is_sampled; /* a row is then the commands between two timestamps */
    struct row_sink *sink;

    bool is_open, batch_has_rows;
    uint64_t finished_units;
    uint64_t last_pass;
    uint32_t last_shaders[SHADER_STAGE_COUNT];
    struct row merged; /* points to the texts below */
    char queue[NAME_MAX_SIZE], pipeline[NAME_MAX_SIZE], label[ROW_LABEL_SIZE];
};

/* The merger must be zeroed. */
void row_merger_init(struct row_merger *merger, const struct settings *settings,
                     struct row_sink *sink);
/* Either all of a merger's rows have a gap, or none has. */
void row_merger_add(struct row_merger *merger, const struct row *row);
void row_merger_end_batch(struct row_merger *merger);
void row_merger_end_frame(struct row_merger *merger);
void row_merger_flush(struct row_merger *merger);
