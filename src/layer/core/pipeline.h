/* SPDX-License-Identifier: MIT */
/* What the layer knows of a pipeline, a shader object, or a set of bound shader objects. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "object_name.h"
#include "util/array.h"
#include "util/stages.h"
#include "vulkan.h"

/* The form in which the program gave a shader. */
enum shader_origin {
    SHADER_ORIGIN_SPIRV,
    SHADER_ORIGIN_IDENTIFIER, /* VK_EXT_shader_module_identifier */
    SHADER_ORIGIN_BINARY,     /* pipeline binaries, or a shader object's */
};

/* A shader's code, whether or not the program made a VkShaderModule of it. It is constant but for
 * its name, and lives while a reference is held. */
struct shader_module {
    atomic_uint references;
    enum shader_origin origin;
    uint64_t hash;                 /* of the SPIR-V, or of what the program gave in its place */
    uint64_t identity;             /* what stands for it in a pipeline's hash */
    struct spirv_summary *summary; /* NULL without SPIR-V */
    struct object_name name;       /* from the SPIR-V, until the program gives it a debug name */
    size_t spirv_size;             /* in bytes; 0 unless the settings ask for shader details */
    uint32_t spirv[];
};

struct pipeline_stage {
    VkShaderStageFlagBits stage;
    struct shader_module *module; /* held */
    char *entry_point;
};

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

/* What the driver says of the machine code that it made for one or more stages. */
struct pipeline_executable {
    VkPipelineExecutablePropertiesKHR properties;
    uint32_t statistic_count, listing_count;
    VkPipelineExecutableStatisticKHR *statistics;
    VkPipelineExecutableInternalRepresentationKHR *listings; /* each pData is owned, or NULL */
};

struct pipeline_executables {
    uint32_t count;
    struct pipeline_executable items[];
};

/* Once a command buffer holds it, it is constant but for its name and handle. It outlives the
 * program's object while a reference is held. */
struct pipeline {
    atomic_uint references;
    _Atomic uint64_t handle; /* the VkPipeline until that is destroyed; else 0 */
    /* Its identity, the same in every run. docs/pipelines.md says what goes into it. */
    uint64_t hash;
    /* `hash`, made to differ between the device's pipelines that share it. 0 only in a library. */
    uint64_t unique_hash;
    atomic_bool hash_is_final;                 /* see shader_objects.c */
    uint32_t stage_hashes[SHADER_STAGE_COUNT]; /* of the code alone; 0 for an absent stage */
    uint32_t workgroup_invocations;            /* compute only; 0 if unknown */
    ARRAY_OF(struct ray_group) ray_groups;
    struct object_name name;
    bool has_executables;                               /* the driver was asked to keep them */
    _Atomic(struct pipeline_executables *) executables; /* NULL until they have been fetched */

    /* Its shaders are its own stages and those of its parts, which it holds: its libraries, the
     * shader objects that were bound together, or the pipeline that its binaries came from. */
    uint32_t stage_count, part_count;
    struct pipeline_stage *stages;
    struct pipeline **parts;
};

/* With room for that many stages and parts. NULL when out of memory. */
struct pipeline *pipeline_create(uint32_t max_stages, uint32_t max_parts);
struct pipeline *pipeline_ref(struct pipeline *pipeline);
struct shader_module *shader_module_ref(struct shader_module *module);
/* These take NULL too. Any thread. */
void pipeline_unref(struct pipeline *pipeline);
void shader_module_unref(struct shader_module *module);
void pipeline_executables_free(struct pipeline_executables *executables);
