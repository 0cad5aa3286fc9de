/* SPDX-License-Identifier: MIT */
/* Graphics and compute pipelines, in any number of variants. */
#include "pipelines.h"

#include <stdlib.h>

#include "triangle.mesh.h"
#include "triangle.task.h"
#include "triangle.vert.h"
#include "work.comp.h"
#include "work.frag.h"

/* `variant` in shaders/work.glsl. */
#define VARIANT_CONSTANT 0x5eed0000u

const struct spirv work_fragment_code = {work_frag, sizeof(work_frag)};
const struct spirv work_compute_code = {work_comp, sizeof(work_comp)};

uint32_t *spirv_variant(struct spirv spirv, uint32_t variant)
{
    uint32_t *words = allocated(malloc(spirv.size));
    for (size_t i = 0; i < spirv.size / sizeof(*words); i++)
        words[i] = spirv.code[i] + (spirv.code[i] == VARIANT_CONSTANT ? variant : 0);
    return words;
}

VkPipelineShaderStageCreateInfo pipeline_stage(struct gpu *gpu, VkShaderStageFlagBits stage,
                                               struct spirv spirv, uint32_t variant)
{
    uint32_t *words = spirv_variant(spirv, variant);
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = spirv.size,
                                       .pCode = words};
    VkPipelineShaderStageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = stage,
        .pName = "main",
    };
    CHECK(vkCreateShaderModule(gpu->device, &module, NULL, &info.module));
    free(words);
    return info;
}

VkPipeline pipeline_create_compute(struct gpu *gpu, struct spirv code, uint32_t variant)
{
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = pipeline_stage(gpu, VK_SHADER_STAGE_COMPUTE_BIT, code, variant),
        .layout = gpu->layout,
    };
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu->device, info.stage.module, NULL);
    return pipeline;
}

void graphics_state_init(struct graphics_state *state, const struct gpu *gpu,
                         enum pipeline_kind pass)
{
    static const VkFormat format = TARGET_FORMAT;
    static const VkPipelineColorBlendAttachmentState attachment = {.colorWriteMask = 0xf};
    bool dynamic = pass == PIPELINE_RENDERING || pass == PIPELINE_RENDERING_MULTIVIEW;
    bool multiview = pass == PIPELINE_PASS_MULTIVIEW || pass == PIPELINE_RENDERING_MULTIVIEW;
    uint32_t size = gpu->options.target_size;

    *state = (struct graphics_state){
        .rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                      .viewMask = multiview ? TARGET_VIEW_MASK : 0, .colorAttachmentCount = 1,
                      .pColorAttachmentFormats = &format},
        .input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO},
        .assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                     .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .viewports = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
                      .pViewports = &state->viewport, .scissorCount = 1,
                      .pScissors = &state->scissor},
        .rasterization = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                          .lineWidth = 1},
        .multisample = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
                  .pAttachments = &attachment},
        .viewport = {0, 0, (float)size, (float)size, 0, 1},
        .scissor = {.extent = {size, size}},
    };
    state->info = (VkGraphicsPipelineCreateInfo){
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = dynamic ? &state->rendering : NULL,
        .pVertexInputState = &state->input,
        .pInputAssemblyState = &state->assembly,
        .pViewportState = &state->viewports,
        .pRasterizationState = &state->rasterization,
        .pMultisampleState = &state->multisample,
        .pColorBlendState = &state->blend,
        .layout = gpu->layout,
        .renderPass = dynamic ? VK_NULL_HANDLE : gpu->passes[multiview][false],
    };
}

VkPipeline pipeline_create_graphics(struct gpu *gpu, struct graphics_state *state,
                                    const VkPipelineShaderStageCreateInfo *stages,
                                    uint32_t stage_count)
{
    VkPipeline pipeline;
    state->info.stageCount = stage_count;
    state->info.pStages = stage_count ? stages : NULL;
    CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &state->info, NULL, &pipeline));
    for (size_t i = 0; i < stage_count; i++)
        vkDestroyShaderModule(gpu->device, stages[i].module, NULL);
    return pipeline;
}

static VkPipeline link_graphics(struct gpu *gpu, enum pipeline_kind pass,
                                const VkPipelineShaderStageCreateInfo *stages, uint32_t stage_count)
{
    struct graphics_state state;
    graphics_state_init(&state, gpu, pass);
    return pipeline_create_graphics(gpu, &state, stages, stage_count);
}

static VkPipeline create_graphics(struct gpu *gpu, enum pipeline_kind kind, uint32_t variant)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        pipeline_stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, SPIRV(triangle_vert), 0),
        pipeline_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, SPIRV(work_frag), variant),
    };
    return link_graphics(gpu, kind, stages, ARRAY_LENGTH(stages));
}

/* The variant of a mesh pipeline is twice its pass's kind, plus 1 if it has a task shader. */
static VkPipeline create_mesh(struct gpu *gpu, uint32_t variant)
{
    VkPipelineShaderStageCreateInfo stages[3] = {
        pipeline_stage(gpu, VK_SHADER_STAGE_MESH_BIT_EXT, SPIRV(triangle_mesh), 0),
        pipeline_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, SPIRV(work_frag), 0),
    };
    if (variant % 2)
        stages[2] = pipeline_stage(gpu, VK_SHADER_STAGE_TASK_BIT_EXT, SPIRV(triangle_task), 0);
    return link_graphics(gpu, variant / 2, stages, 2 + variant % 2);
}

VkPipeline pipeline_get(struct gpu *gpu, enum pipeline_kind kind, uint32_t variant)
{
    pthread_mutex_lock(&gpu->lock);
    while (gpu->pipelines[kind].count <= variant)
        *(VkPipeline *)allocated(ARRAY_PUSH(&gpu->pipelines[kind])) = VK_NULL_HANDLE;
    VkPipeline *slot = &gpu->pipelines[kind].items[variant];
    if (!*slot) {
        *slot = kind == PIPELINE_COMPUTE ? pipeline_create_compute(gpu, SPIRV(work_comp), variant)
                : kind == PIPELINE_MESH  ? create_mesh(gpu, variant)
                                         : create_graphics(gpu, kind, variant);
    }
    VkPipeline pipeline = *slot;
    pthread_mutex_unlock(&gpu->lock);
    return pipeline;
}

VkPipeline pipeline_keep(struct gpu *gpu, VkPipeline pipeline)
{
    pthread_mutex_lock(&gpu->lock);
    *(VkPipeline *)allocated(ARRAY_PUSH(&gpu->pipelines[PIPELINE_KEPT])) = pipeline;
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
