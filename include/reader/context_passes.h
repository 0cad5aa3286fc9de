/* SPDX-License-Identifier: MIT */
/* A context file's records of render passes, and of a trace's draws. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

struct json_object;

struct context_pass {
    uint64_t id;
    char *label;       /* NULL if it has none, as is the next */
    char *targets;     /* their debug names: "albedo + normals" */
    char *description; /* "1920x1080 RGBA16F + D32" */
};

/* One execution of a pass, or in a trace the part of it that one command buffer holds. */
struct context_pass_run {
    uint64_t pass_id;
    uint32_t renderpass;
    uint32_t command_buffer, first_event, event_count; /* only for a trace */
    bool has_invocations;
    uint64_t vertex_invocations, pixel_invocations;
};

/* Draws whose events in a trace are consecutive. */
struct context_draws {
    uint32_t command_buffer, first_event;
    size_t first_count, length; /* in `draw_counts` */
};

struct context_passes {
    ARRAY_OF(struct context_pass) passes;
    ARRAY_OF(struct context_pass_run) runs;
    ARRAY_OF(struct context_draws) draws;
    ARRAY_OF(uint64_t) draw_counts;
};

struct context;

/* These return 0, -ENOMEM, or -EINVAL for a record that cannot be true. */
int context_read_pass(struct context *context, struct json_object *record);
int context_read_pass_run(struct context *context, struct json_object *record);
int context_read_draws(struct context *context, struct json_object *record);

void context_passes_finish(struct context_passes *passes);
