/* SPDX-License-Identifier: MIT */
/* Calls a pipeline that has no debug name after its shaders. */
#pragma once

#include "reader/profile.h"

/* The hash by which this capture's file calls the pipeline. */
static inline uint64_t profile_pipeline_hash(const struct profile *profile,
                                             const struct context_pipeline *pipeline)
{
    return profile->trace ? pipeline->trace_hash : pipeline->hash;
}

/* Turns "0x9e3779b97f4a7c15" into "blur.comp (0x9e3779b97f4a7c15)". The hash stays, so that
 * different pipelines do too. `records` may be another capture's. False when out of memory. */
bool profile_name_pipelines(struct profile *profile, const struct context_pipelines *records);
