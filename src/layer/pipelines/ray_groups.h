/* SPDX-License-Identifier: MIT */
#pragma once

#include "create_info.h"
#include "tables.h"

/* Fills a ray-tracing pipeline's `ray_groups`. Out of memory, the list ends early. */
void ray_groups_describe(struct device *device, struct pipeline *pipeline, VkPipeline handle,
                         const struct pipeline_info *info);
