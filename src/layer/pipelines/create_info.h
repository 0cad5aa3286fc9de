/* SPDX-License-Identifier: MIT */
/* The create infos of graphics, compute and ray-tracing pipelines, in one form. */
#pragma once

#include "core/vulkan.h"
#include "newer_api.h"

struct pipeline_info {
    uint64_t flags; /* from wherever the program put them */
    /* Only what the driver reads: the pointers that it ignores may be anything. */
    uint32_t stage_count, library_count;
    const VkPipelineShaderStageCreateInfo *stages;
    const VkPipeline *libraries;
    const struct pipeline_binary_list *binaries;   /* NULL unless it is made from some */
    const VkRayTracingPipelineCreateInfoKHR *rays; /* NULL for the other kinds */
};

/* All zero for a structure of another type. */
struct pipeline_info pipeline_info_read(const VkBaseInStructure *create_info);
