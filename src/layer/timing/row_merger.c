/* SPDX-License-Identifier: MIT */
#include "row_merger.h"

#include <string.h>

#include "csv/labels.h"

void row_merger_init(struct row_merger *merger, const struct settings *settings,
                     struct row_sink *sink)
{
    merger->is_sampled = settings->timing == TIMING_SAMPLED;
    merger->granularity = merger->is_sampled ? GRANULARITY_DRAW : settings->granularity;
    merger->interval = merger->is_sampled ? 1 : settings->interval;
    merger->sink = sink;
}

void row_merger_flush(struct row_merger *merger)
{
    if (merger->is_open)
        merger->sink->take(merger->sink, &merger->merged);
    merger->is_open = false;
    merger->finished_units = 0;
}

static void finish_unit(struct row_merger *merger)
{
    if (++merger->finished_units >= merger->interval)
        row_merger_flush(merger);
}

static bool starts_unit(const struct row_merger *merger, const struct row *row)
{
    switch (merger->granularity) {
    case GRANULARITY_DRAW:
        return true;
    case GRANULARITY_SHADER:
        return memcmp(merger->last_shaders, row->shaders, sizeof(row->shaders)) != 0;
    case GRANULARITY_PASS:
        return merger->last_pass != row->pass;
    default:
        return false;
    }
}

static const char *keep(char *copy, const char *text)
{
    return memcpy(copy, text, strlen(text) + 1);
}

static void open_row(struct row_merger *merger, const struct row *row)
{
    merger->merged = *row;
    merger->merged.queue = keep(merger->queue, row->queue);
    merger->merged.pipeline = keep(merger->pipeline, row->pipeline);
    merger->merged.label = keep(merger->label, row->label);
    merger->is_open = true;
}

/* A merged row names only what all of its commands share. */
static void extend_row(struct row_merger *merger, const struct row *row)
{
    struct row *merged = &merger->merged;
    if (merged->end_ns < row->end_ns)
        merged->end_ns = row->end_ns;
    merged->idle_ns += row->idle_ns;
    merged->time_ns += row->time_ns;
    merged->event_count += row->event_count;
    merged->count += row->count;

    if (merged->pass != row->pass)
        merged->pass = 0;
    for (int stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        if (merged->shaders[stage] != row->shaders[stage])
            merged->shaders[stage] = 0;
    }
    if (strcmp(merged->type, row->type) != 0)
        merged->type = TIMING_MIXED;
    if (strcmp(merged->method, row->method) != 0)
        merged->method = TIMING_METHOD_SUBMITTED;
    if (merged->gap && strcmp(merged->gap, row->gap) != 0)
        merged->gap = TIMING_MIXED;
    if (strcmp(merger->pipeline, row->pipeline) != 0)
        merger->pipeline[0] = '\0';
    merger->label[label_path_common_length(merger->label, row->label)] = '\0';
}

void row_merger_add(struct row_merger *merger, const struct row *row)
{
    if (merger->granularity == GRANULARITY_DRAW && merger->interval == 1 && !merger->is_sampled) {
        merger->sink->take(merger->sink, row);
        return;
    }

    if (merger->is_open && starts_unit(merger, row)) {
        if (row->joined)
            merger->finished_units++;
        else
            finish_unit(merger);
    }
    if (merger->is_open)
        extend_row(merger, row);
    else
        open_row(merger, row);
    merger->batch_has_rows = true;
    merger->last_pass = row->pass;
    memcpy(merger->last_shaders, row->shaders, sizeof(row->shaders));
}

void row_merger_end_batch(struct row_merger *merger)
{
    if (merger->granularity < GRANULARITY_BATCH)
        row_merger_flush(merger);
    else if (merger->granularity == GRANULARITY_BATCH && merger->batch_has_rows)
        finish_unit(merger);
    merger->batch_has_rows = false;
}

void row_merger_end_frame(struct row_merger *merger)
{
    if (merger->granularity == GRANULARITY_FRAME)
        finish_unit(merger);
    else
        row_merger_flush(merger);
}
