/* SPDX-License-Identifier: MIT */
/* A device's shader modules, pipelines and shader objects, by handle. */
#pragma once

#include "core/device.h"
#include "core/pipeline.h"

/* Before vkCreateDevice: asks for what --shader-details needs. */
void pipelines_prepare(struct device *device, struct device_request *request);
/* False when out of memory. */
bool pipelines_create(struct device *device, const VkDeviceCreateInfo *info);
void pipelines_destroy(struct device *device);

/* SHADER_STAGE_COUNT for a stage that has no column. */
enum shader_stage shader_stage_of(VkShaderStageFlagBits stage);

/* For a bind that is logged. Both give NULL if nothing is known. The first lends the pipeline, and
 * the second gives a reference; it skips null handles. */
struct pipeline *pipelines_find(struct device *device, VkPipeline handle);
struct pipeline *pipelines_combine_shaders(struct device *device, const uint64_t *shaders,
                                           unsigned count);

/* Ignores objects other than pipelines, shader modules and shader objects. */
void pipelines_set_name(struct device *device, VkObjectType type, uint64_t handle,
                        const char *name);
