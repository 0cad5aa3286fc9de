/* SPDX-License-Identifier: MIT */
/* What the layer knows of a pipeline, a shader object, or a set of bound shader objects. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "object_name.h"
#include "util/array.h"
#include "util/stages.h"

enum ray_shader {
    RAY_SHADER_GENERATION,
    RAY_SHADER_MISS,
    RAY_SHADER_CALLABLE,
    RAY_SHADER_CLOSEST_HIT,
    RAY_SHADER_ANY_HIT,
    RAY_SHADER_INTERSECTION,
};

/* No command names the shaders of a ray-tracing group: a ray reaches them through its handle. */
struct ray_group {
    enum ray_shader shaders[2]; /* what it can hold; only a hit group has a second */
    uint64_t handle[4];         /* zero in a library */
};

/* Constant but for its name. It outlives its handle while a reference is held. */
struct pipeline {
    atomic_uint references;
    /* Of the SPIR-V, entry points and specialization: the same in every run. */
    uint64_t hash;
    /* `hash`, made to differ between the device's pipelines that share it. Never 0. */
    uint64_t unique_hash;
    uint32_t stage_hashes[SHADER_STAGE_COUNT]; /* of the SPIR-V alone; 0 for an absent stage */
    uint32_t workgroup_invocations;            /* compute only; 0 if unknown */
    ARRAY_OF(struct ray_group) ray_groups;
    struct object_name name;
};

struct pipeline *pipeline_ref(struct pipeline *pipeline);
/* Takes NULL too. Any thread. */
void pipeline_unref(struct pipeline *pipeline);
