/* SPDX-License-Identifier: MIT */
/* VK_KHR_pipeline_binary: a pipeline is known by the keys of its binaries. */
#pragma once

#include "tables.h"

/* A hash of their keys, or 0 if there are none or the driver does not give them. */
uint64_t binaries_hash(const struct device *device, const struct pipeline_binary_list *binaries);
/* The same for a new pipeline that was created with PIPELINE_CREATE_CAPTURE_DATA. */
uint64_t binaries_hash_of_pipeline(const struct device *device, VkPipeline pipeline);

/* Follows vkCreatePipelineBinariesKHR, if that has succeeded. */
void binaries_add(struct device *device, const struct pipeline_binary_create_info *info,
                  const struct pipeline_binary_list *created);
