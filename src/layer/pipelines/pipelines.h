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

/* For a bind that is logged. It lends the pipeline, or gives NULL if that is unknown. */
struct pipeline *pipelines_find(struct device *device, VkPipeline handle);

/* Ignores objects other than pipelines, shader modules and shader objects. */
void pipelines_set_name(struct device *device, VkObjectType type, uint64_t handle,
                        const char *name);
