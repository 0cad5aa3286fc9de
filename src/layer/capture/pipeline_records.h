/* SPDX-License-Identifier: MIT */
/* The context file's `pipeline` and `spirv` records. */
#pragma once

#include "context/writer.h"
#include "core/pipeline.h"

/* Set `context` and zero the rest. One thread at a time. */
struct pipeline_records {
    struct context_writer *context;
    struct written_hash *pipelines, *modules; /* those that have their record */
};

/* Writes the records of a pipeline that the capture used, the first time. Takes NULL too. */
void pipeline_records_add(struct pipeline_records *records, const struct pipeline *pipeline);
void pipeline_records_finish(struct pipeline_records *records);
