/* SPDX-License-Identifier: MIT */
/* Graphics and compute pipelines, in any number of variants. */
#include <stdlib.h>

#include "gpu.h"

#include "triangle.mesh.h"
#include "triangle.task.h"
#include "triangle.vert.h"
#include "work.comp.h"
#include "work.frag.h"

/* `variant` in shaders/work.glsl. */
#define VARIANT_CONSTANT 0x5eed0000u

static VkPipelineShaderStageCreateInfo create_stage(struct gpu *gpu, VkShaderStageFlagBits stage,
                                                    const uint32_t *code, size_t size,
                                                    uint32_t variant)
{
    uint32_t *words = allocated(malloc(size));
    for (size_t i = 0; i < size / sizeof(*words); i++)
        words[i] = code[i] + (code[i] == VARIANT_CONSTANT ? variant : 0);

    VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = words};
    VkPipelineShaderStageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = stage,
        .pName = "main",
    };
    CHECK(vkCreateShaderModule(gpu->device, &module, NULL, &info.module));
    free(words);
    return info;
}

static VkPipeline create_compute(struct gpu *gpu, uint32_t variant)
{
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage =
            create_stage(gpu, VK_SHADER_STAGE_COMPUTE_BIT, work_comp, sizeof(work_comp), variant),
        .layout = gpu->layout,
    };
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu->device, info.stage.module, NULL);
    return pipeline;
}

/* Takes over the stages' modules. */
static VkPipeline link_graphics(struct gpu *gpu, enum pipeline_kind kind,
                                const VkPipelineShaderStageCreateInfo *stages, uint32_t stage_count)
{
    bool dynamic = kind == PIPELINE_RENDERING || kind == PIPELINE_RENDERING_MULTIVIEW;
    bool multiview = kind == PIPELINE_PASS_MULTIVIEW || kind == PIPELINE_RENDERING_MULTIVIEW;
    uint32_t size = gpu->options.target_size;

    VkPipelineRenderingCreateInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .viewMask = multiview ? TARGET_VIEW_MASK : 0,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &(VkFormat){TARGET_FORMAT},
    };
    VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
    };
    VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, (float)size, (float)size, 0, 1},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = {size, size}},
    };
    VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
    };
    VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf},
    };
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = dynamic ? &rendering : NULL,
        .stageCount = stage_count,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &multisample,
        .pColorBlendState = &blend,
        .layout = gpu->layout,
        .renderPass = dynamic ? VK_NULL_HANDLE : gpu->passes[multiview][false],
    };
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    for (size_t i = 0; i < stage_count; i++)
        vkDestroyShaderModule(gpu->device, stages[i].module, NULL);
    return pipeline;
}

static VkPipeline create_graphics(struct gpu *gpu, enum pipeline_kind kind, uint32_t variant)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, triangle_vert, sizeof(triangle_vert), 0),
        create_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, work_frag, sizeof(work_frag), variant),
    };
    return link_graphics(gpu, kind, stages, ARRAY_LENGTH(stages));
}

/* The variant of a mesh pipeline is twice its pass's kind, plus 1 if it has a task shader. */
static VkPipeline create_mesh(struct gpu *gpu, uint32_t variant)
{
    VkPipelineShaderStageCreateInfo stages[3] = {
        create_stage(gpu, VK_SHADER_STAGE_MESH_BIT_EXT, triangle_mesh, sizeof(triangle_mesh), 0),
        create_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, work_frag, sizeof(work_frag), 0),
    };
    if (variant % 2)
        stages[2] = create_stage(gpu, VK_SHADER_STAGE_TASK_BIT_EXT, triangle_task,
                                 sizeof(triangle_task), 0);
    return link_graphics(gpu, variant / 2, stages, 2 + variant % 2);
}

VkPipeline pipeline_get(struct gpu *gpu, enum pipeline_kind kind, uint32_t variant)
{
    pthread_mutex_lock(&gpu->lock);
    while (gpu->pipelines[kind].count <= variant)
        *(VkPipeline *)allocated(ARRAY_PUSH(&gpu->pipelines[kind])) = VK_NULL_HANDLE;
    VkPipeline *slot = &gpu->pipelines[kind].items[variant];
    if (!*slot) {
        *slot = kind == PIPELINE_COMPUTE ? create_compute(gpu, variant)
                : kind == PIPELINE_MESH  ? create_mesh(gpu, variant)
                                         : create_graphics(gpu, kind, variant);
    }
    VkPipeline pipeline = *slot;
    pthread_mutex_unlock(&gpu->lock);
    return pipeline;
}

VkPipeline pipeline_get_mesh(struct gpu *gpu, enum pipeline_kind pass, bool has_task)
{
    return pipeline_get(gpu, PIPELINE_MESH, 2 * pass + has_task);
}

void pipelines_destroy(struct gpu *gpu)
{
    for (int kind = 0; kind < PIPELINE_KINDS; kind++) {
        for (size_t i = 0; i < gpu->pipelines[kind].count; i++)
            vkDestroyPipeline(gpu->device, gpu->pipelines[kind].items[i], NULL);
        free(gpu->pipelines[kind].items);
        gpu->pipelines[kind].items = NULL;
        gpu->pipelines[kind].count = gpu->pipelines[kind].capacity = 0;
    }
}
