/* SPDX-License-Identifier: MIT */
/* Puts a struct pipeline together from its shaders, and gives it its hashes. */
#pragma once

#include "create_info.h"
#include "tables.h"

/* SHADER_STAGE_COUNT for a stage that has no column. */
enum shader_stage shader_stage_of(VkShaderStageFlagBits stage);

/* What one stage adds to a pipeline's hash. That is a sum, so linking does not change it. */
uint64_t stage_identity(uint64_t module_identity, VkShaderStageFlagBits stage,
                        const char *entry_point, const VkSpecializationInfo *constants);

/* Takes over the reference to `module`, and does nothing if that is NULL. */
void pipeline_add_stage(struct pipeline *pipeline, struct shader_module *module,
                        VkShaderStageFlagBits stage, const char *entry_point,
                        const VkSpecializationInfo *constants);
void pipeline_add_part(struct pipeline *pipeline, struct pipeline *part);

/* These give NULL when out of memory. */
struct pipeline *pipeline_with_shaders_of(struct pipeline *original);
/* `binaries_hash` is that of the pipeline's binaries, which then is its identity, or 0. */
struct pipeline *pipeline_describe(struct device *device, const struct pipeline_info *info,
                                   uint64_t binaries_hash);

/* Sets `unique_hash`: the first pipeline with a hash keeps it. Call it with `hash_lock` held. */
void pipeline_make_unique(struct pipelines *all, struct pipeline *pipeline);
/* Does that unless it is a library, and hands the reference over to `map`. */
void pipeline_register(struct pipelines *all, struct handle_map *map, uint64_t handle,
                       struct pipeline *pipeline, bool is_library);
/* Notes that a pipeline or shader object made from that binary has these shaders. */
void pipeline_remember_binary(struct pipelines *all, uint64_t binary_hash,
                              struct pipeline *pipeline);
