/* SPDX-License-Identifier: MIT */
/* A context file's records of pipelines and their shaders. docs/context-file.md has the fields. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "reader/names.h"

struct json_object;

/* Each text below lies in `context_pipelines.texts`, and is "" if the record has none. */

struct context_stage {
    uint64_t hash;
    const char *stage, *hash_of, *entry_point, *name;
};

struct context_statistic {
    const char *name, *description;
    double value;     /* 0 or 1 for a truth value; NAN if there is none */
    const char *text; /* the value with all of its digits, which a hash needs */
};

struct context_listing {
    const char *name, *description, *text;
};

/* The machine code of one or more stages, as the driver describes it. */
struct context_executable {
    const char *name;
    uint32_t subgroup_size;
    ARRAY_OF(const char *) stages;
    ARRAY_OF(struct context_statistic) statistics;
    ARRAY_OF(struct context_listing) listings;
};

struct context_pipeline {
    uint64_t hash, trace_hash; /* as a timing file and a thread trace call it */
    const char *name;
    uint32_t workgroup_invocations;
    ARRAY_OF(struct context_stage) stages;
    ARRAY_OF(struct context_executable) executables; /* only with --shader-details */
};

struct context_spirv {
    uint64_t hash; /* a stage's */
    size_t size;
    uint8_t *code;
};

struct context_pipelines {
    ARRAY_OF(struct context_pipeline) pipelines;
    ARRAY_OF(struct context_spirv) spirv;
    struct names texts;
};

struct context;

/* These return 0, -ENOMEM, or -EINVAL for a record that cannot be true. */
int context_read_pipeline(struct context *context, struct json_object *record);
int context_read_spirv(struct context *context, struct json_object *record);

void context_pipelines_finish(struct context_pipelines *pipelines);
