/* SPDX-License-Identifier: MIT */
/* The pieces of a pipeline, for words that make their own. */
#pragma once

#include "gpu.h"

struct spirv {
    const uint32_t *code;
    size_t size;
};
#define SPIRV(array) ((struct spirv){array, sizeof(array)})

extern const struct spirv work_fragment_code, work_compute_code;

/* A copy of the code, for free(), with the variant's number in it. */
uint32_t *spirv_variant(struct spirv spirv, uint32_t variant);

/* The caller destroys its module. */
VkPipelineShaderStageCreateInfo pipeline_stage(struct gpu *gpu, VkShaderStageFlagBits stage,
                                               struct spirv spirv, uint32_t variant);

VkPipeline pipeline_create_compute(struct gpu *gpu, struct spirv code, uint32_t variant);

/* `info` points at the other members. */
struct graphics_state {
    VkGraphicsPipelineCreateInfo info;
    VkPipelineRenderingCreateInfo rendering;
    VkPipelineVertexInputStateCreateInfo input;
    VkPipelineInputAssemblyStateCreateInfo assembly;
    VkPipelineViewportStateCreateInfo viewports;
    VkPipelineRasterizationStateCreateInfo rasterization;
    VkPipelineMultisampleStateCreateInfo multisample;
    VkPipelineColorBlendStateCreateInfo blend;
    VkViewport viewport;
    VkRect2D scissor;
};

/* All but the stages of a pipeline that suits `pass`. */
void graphics_state_init(struct graphics_state *state, const struct gpu *gpu,
                         enum pipeline_kind pass);

/* Takes over the stages' modules. */
VkPipeline pipeline_create_graphics(struct gpu *gpu, struct graphics_state *state,
                                    const VkPipelineShaderStageCreateInfo *stages,
                                    uint32_t stage_count);

/* Leaves it to pipelines_destroy(), and gives it back. */
VkPipeline pipeline_keep(struct gpu *gpu, VkPipeline pipeline);
