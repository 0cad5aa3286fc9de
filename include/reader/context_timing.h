/* SPDX-License-Identifier: MIT */
/* What a context file says about the timestamps of a timing capture. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/array.h"
#include "util/stages.h"

struct json_object;
struct context;

/* Names a row of the CSV, however the file has been sorted. */
struct row_id {
    uint64_t batch, event_index;
};

/* One run of the layer's own dispatches. The times are for one dispatch. */
struct timestamp_trial {
    bool has_barriers;
    double plain_ns;         /* with no timestamps between them */
    double time_ns, idle_ns; /* timed as the program's are */
};

/* The columns that a row of this command alone would have. */
struct sampled_command {
    char *type, *pipeline, *label;
    uint64_t count;
    char shaders[SHADER_STAGE_COUNT][24];
};

struct sampled_row {
    struct row_id id;
    int64_t time_ns;
    size_t first, count; /* in `row_commands` */
};

struct context_timing {
    bool is_present;
    bool merges_rows, is_software;
    /* The CSV's first timed row, which ties the two files together. */
    bool has_first_row;
    struct row_id first_row;
    uint64_t first_row_end;

    ARRAY_OF(struct timestamp_trial) trials;
    ARRAY_OF(struct sampled_command) commands;
    ARRAY_OF(struct sampled_row) rows;
    ARRAY_OF(uint32_t) row_commands; /* indices of `commands` */
};

/* One for each type of record: see context.c. */
int context_read_timing(struct context *context, struct json_object *record);
int context_read_first_row(struct context *context, struct json_object *record);
int context_read_timestamp_trial(struct context *context, struct json_object *record);
int context_read_sampled_command(struct context *context, struct json_object *record);
int context_read_sampled_row(struct context *context, struct json_object *record);

void context_timing_finish(struct context_timing *timing);
