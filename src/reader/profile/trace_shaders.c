/* SPDX-License-Identifier: MIT */
#include "trace_shaders.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/order.h"
#include "timing_row.h"

/* The context file's words for the stages that a timing file has a column for, in that order. */
static const struct {
    const char *stage;
    enum timing_column column;
} stage_columns[] = {
    {"vertex", TIMING_COLUMN_VS},
    {"tessellation control", TIMING_COLUMN_TCS},
    {"tessellation evaluation", TIMING_COLUMN_TES},
    {"geometry", TIMING_COLUMN_GS},
    {"fragment", TIMING_COLUMN_FS},
    {"compute", TIMING_COLUMN_CS},
    {"ray generation", TIMING_COLUMN_CS},
    {"mesh", TIMING_COLUMN_MS},
    {"task", TIMING_COLUMN_TS},
};

static uint32_t add_shaders(struct names *names, const struct context_pipeline *pipeline)
{
    char text[ARRAY_LENGTH(stage_columns) * sizeof(" tcs 0x12345678")] = "", *end = text;
    for (size_t i = 0; i < ARRAY_LENGTH(stage_columns); i++) {
        size_t at = 0;
        while (at < pipeline->stages.count &&
               strcmp(pipeline->stages.items[at].stage, stage_columns[i].stage) != 0)
            at++;
        if (at < pipeline->stages.count)
            end += sprintf(end, "%s%s 0x%08" PRIx32, end == text ? "" : " ",
                           timing_heading(stage_columns[i].column),
                           (uint32_t)pipeline->stages.items[at].hash);
    }
    return names_add_text(names, text);
}

bool trace_name_shaders(struct profile *profile)
{
    const struct analysis *trace = profile->trace;
    const struct context_pipelines *records = &profile->context.pipelines;
    struct order by_hash = {0};
    uint32_t *names = calloc(trace->pipelines.count + 1, sizeof(*names));
    bool done = names != NULL;
    for (size_t i = 0; done && i < records->pipelines.count; i++)
        done = order_add(&by_hash, 0, (int64_t)records->pipelines.items[i].trace_hash, i);
    order_sort(&by_hash);

    for (size_t i = 0; done && i < trace->pipelines.count; i++) {
        const struct analysis_pipeline *pipeline = &trace->pipelines.items[i];
        const struct order_entry *record = order_find(&by_hash, 0, (int64_t)pipeline->hash);
        if (record && pipeline->events > 0)
            names[i] = add_shaders(&profile->names[DIMENSION_SHADERS],
                                   &records->pipelines.items[record->index]);
        done = names[i] != NAME_FAILED;
    }
    for (size_t i = 0; done && i < profile->events.count; i++) {
        uint32_t pipeline = trace->events.items[i].pipeline;
        if (pipeline != ANALYSIS_NONE)
            profile->events.items[i].name[DIMENSION_SHADERS] = names[pipeline];
    }
    free(by_hash.items);
    free(names);
    return done;
}
