/* SPDX-License-Identifier: MIT */
#include "reader/context_timing.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "context_fields.h"
#include "reader/profile.h"

static char *copy_field(struct json_object *record, const char *key)
{
    const char *text = field_text(record, key);
    return strdup(text ? text : "");
}

static struct row_id read_row_id(struct json_object *record)
{
    return (struct row_id){.batch = (uint64_t)field_int(record, "batch"),
                           .event_index = (uint64_t)field_int(record, "event_index")};
}

static bool is_set(struct json_object *record, const char *key)
{
    return json_object_get_boolean(field_of_type(record, key, json_type_boolean));
}

static bool is_time(int64_t ns)
{
    return ns >= 0 && ns <= PROFILE_MAX_TICKS / 4;
}

int context_read_timing(struct context *context, struct json_object *record)
{
    struct context_timing *timing = &context->timing;
    timing->is_present = true;
    timing->merges_rows = is_set(record, "merged");
    timing->is_software = is_set(record, "software");
    return 0;
}

int context_read_first_row(struct context *context, struct json_object *record)
{
    context->timing.has_first_row = true;
    context->timing.first_row = read_row_id(record);
    context->timing.first_row_end = (uint64_t)field_int(record, "draw_end");
    return 0;
}

int context_read_timestamp_trial(struct context *context, struct json_object *record)
{
    int64_t count = field_int(record, "dispatches"), plain_ns = field_int(record, "plain_ns");
    int64_t time_ns = field_int(record, "time_ns"), idle_ns = field_int(record, "idle_ns");
    if (count < 2 || !is_time(plain_ns) || !is_time(time_ns) || !is_time(idle_ns))
        return -EINVAL;
    /* The plain run ends in a timestamp too, so its last dispatch is like a row. */
    double row_ns = (double)time_ns / (double)count;
    const struct timestamp_trial trial = {
        .has_barriers = is_set(record, "barriers"),
        .plain_ns = ((double)plain_ns - row_ns) / (double)(count - 1),
        .time_ns = row_ns,
        .idle_ns = (double)idle_ns / (double)(count - 1),
    };
    return ARRAY_APPEND(&context->timing.trials, trial) ? 0 : -ENOMEM;
}

int context_read_sampled_command(struct context *context, struct json_object *record)
{
    struct context_timing *timing = &context->timing;
    if (field_int(record, "id") != (int64_t)timing->commands.count)
        return -EINVAL;
    struct sampled_command *command = ARRAY_PUSH(&timing->commands);
    if (!command)
        return -ENOMEM;
    *command = (struct sampled_command){
        .type = copy_field(record, "command"),
        .pipeline = copy_field(record, "pipeline"),
        .label = copy_field(record, "label"),
        .count = (uint64_t)field_int(record, "count"),
    };
    struct json_object *shaders = field_of_type(record, "shaders", json_type_array);
    for (size_t stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        const char *hash = field_text(field_item(shaders, stage), NULL);
        snprintf(command->shaders[stage], sizeof(command->shaders[stage]), "%s", hash ? hash : "");
    }
    return command->type && command->pipeline && command->label ? 0 : -ENOMEM;
}

int context_read_sampled_row(struct context *context, struct json_object *record)
{
    struct context_timing *timing = &context->timing;
    struct json_object *commands = field_of_type(record, "commands", json_type_array), *item;
    struct sampled_row row = {.id = read_row_id(record),
                              .time_ns = field_int(record, "time_ns"),
                              .first = timing->row_commands.count};
    for (; (item = field_item(commands, row.count)); row.count++) {
        int64_t id = field_int(item, NULL);
        if (id < 0 || id >= (int64_t)timing->commands.count)
            return -EINVAL;
        if (!ARRAY_APPEND(&timing->row_commands, (uint32_t)id))
            return -ENOMEM;
    }
    if (row.count == 0 || !is_time(row.time_ns))
        return -EINVAL;
    return ARRAY_APPEND(&timing->rows, row) ? 0 : -ENOMEM;
}

void context_timing_finish(struct context_timing *timing)
{
    for (size_t i = 0; i < timing->commands.count; i++) {
        free(timing->commands.items[i].type);
        free(timing->commands.items[i].pipeline);
        free(timing->commands.items[i].label);
    }
    free(timing->trials.items);
    free(timing->commands.items);
    free(timing->rows.items);
    free(timing->row_commands.items);
    *timing = (struct context_timing){0};
}
