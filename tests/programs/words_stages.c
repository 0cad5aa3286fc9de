/* SPDX-License-Identifier: MIT */
/* Words for the ways in which a driver puts a draw's shaders together. Each makes new shaders. */
#include "newer_api.h"
#include "pipelines.h"
#include "script.h"

#include "attribute.vert.h"
#include "memory.comp.h"
#include "triangle.geom.h"
#include "triangle.tesc.h"
#include "triangle.tese.h"
#include "work_debug.h"
#include "work_nonsemantic.h"

#define MAX_STAGES 5

struct stage_list {
    VkShaderStageFlagBits stages[MAX_STAGES];
    struct spirv code[MAX_STAGES];
    uint32_t count;
};

static void add_stage(struct stage_list *list, VkShaderStageFlagBits stage, struct spirv code)
{
    list->stages[list->count] = stage;
    list->code[list->count++] = code;
}

static struct stage_list choose_stages(const struct step *step)
{
    struct stage_list list = {0};
    add_stage(&list, VK_SHADER_STAGE_VERTEX_BIT, SPIRV(attribute_vert));
    if (step_has(step, "tess")) {
        add_stage(&list, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, SPIRV(triangle_tesc));
        add_stage(&list, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, SPIRV(triangle_tese));
    }
    if (step_has(step, "geometry"))
        add_stage(&list, VK_SHADER_STAGE_GEOMETRY_BIT, SPIRV(triangle_geom));
    if (!step_has(step, "nofragment"))
        add_stage(&list, VK_SHADER_STAGE_FRAGMENT_BIT, work_fragment_code);
    return list;
}

static VkPrimitiveTopology choose_topology(const struct step *step)
{
    return step_has(step, "tess") ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST
                                  : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

/* What attribute.vert reads: one number of the buffer for each instance. */
static const VkVertexInputBindingDescription binding = {0, 4, VK_VERTEX_INPUT_RATE_INSTANCE};
static const VkVertexInputAttributeDescription attribute = {.format = VK_FORMAT_R32_UINT};

static void init_state(struct graphics_state *state, const struct runner *runner)
{
    graphics_state_init(state, runner->gpu, runner->pass);
    state->input.vertexBindingDescriptionCount = state->input.vertexAttributeDescriptionCount = 1;
    state->input.pVertexBindingDescriptions = &binding;
    state->input.pVertexAttributeDescriptions = &attribute;
}

static void bind_vertices(struct runner *runner)
{
    vkCmdBindVertexBuffers(runner->commands, 0, 1, &runner->gpu->buffer,
                           &(VkDeviceSize){gpu_number_offset(0)});
}

static void bind(struct runner *runner, VkPipelineBindPoint point, VkPipeline pipeline)
{
    runner->pipeline = pipeline_keep(runner->gpu, pipeline);
    vkCmdBindPipeline(runner->commands, point, pipeline);
}

static void bind_stages(struct runner *runner, const struct step *step)
{
    static const VkDynamicState dynamic_input = VK_DYNAMIC_STATE_VERTEX_INPUT_EXT;
    const VkPipelineDynamicStateCreateInfo dynamic = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = step_has(step, "input"),
        .pDynamicStates = &dynamic_input,
    };
    const VkPipelineTessellationStateCreateInfo patches = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
        .patchControlPoints = 3,
    };
    struct graphics_state state;
    init_state(&state, runner);
    state.info.pDynamicState = &dynamic;
    state.info.pTessellationState = &patches;
    state.assembly.topology = choose_topology(step);
    state.rasterization.rasterizerDiscardEnable = step_has(step, "nofragment");

    struct stage_list list = choose_stages(step);
    VkPipelineShaderStageCreateInfo stages[MAX_STAGES];
    for (uint32_t i = 0; i < list.count; i++)
        stages[i] = pipeline_stage(runner->gpu, list.stages[i], list.code[i], 0);
    bind(runner, VK_PIPELINE_BIND_POINT_GRAPHICS,
         pipeline_create_graphics(runner->gpu, &state, stages, list.count));
    bind_vertices(runner);
}

static void set_input(struct runner *runner, const struct step *step)
{
    const VkVertexInputBindingDescription2EXT dynamic_binding = {
        .sType = VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT,
        .stride = binding.stride,
        .inputRate = binding.inputRate,
        .divisor = step_number(runner, step, 0, 1),
    };
    const VkVertexInputAttributeDescription2EXT dynamic_attribute = {
        .sType = VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
        .format = attribute.format,
    };
    PFN_vkCmdSetVertexInputEXT call = GPU_CALL(runner->gpu, vkCmdSetVertexInputEXT);
    call(runner->commands, 1, &dynamic_binding, 1, &dynamic_attribute);
}

static VkPipeline create_library(struct runner *runner, VkGraphicsPipelineLibraryFlagsEXT part,
                                 VkShaderStageFlagBits stage, struct spirv code)
{
    struct graphics_state state;
    init_state(&state, runner);
    const VkGraphicsPipelineLibraryCreateInfoEXT library = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, (void *)state.info.pNext,
        part};
    const VkPipelineDepthStencilStateCreateInfo depth = {
        VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
    state.info.pNext = &library;
    state.info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    state.info.pDepthStencilState = &depth;
    if (part != VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT)
        state.rendering.colorAttachmentCount = 0;
    VkPipelineShaderStageCreateInfo info = {0};
    if (stage)
        info = pipeline_stage(runner->gpu, stage, code, 0);
    return pipeline_keep(runner->gpu,
                         pipeline_create_graphics(runner->gpu, &state, &info, stage != 0));
}

static void bind_linked(struct runner *runner, const struct step *step)
{
    const struct spirv none = {0};
    VkPipeline parts[4];
    parts[0] = create_library(runner, VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT,
                              0, none);
    parts[1] =
        create_library(runner, VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
                       VK_SHADER_STAGE_VERTEX_BIT, SPIRV(attribute_vert));
    for (uint32_t i = 0; i < step_number(runner, step, 0, 0); i++)
        pipeline_get(runner->gpu, PIPELINE_COMPUTE, i);
    parts[2] = create_library(runner, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
                              VK_SHADER_STAGE_FRAGMENT_BIT, work_fragment_code);
    parts[3] = create_library(
        runner, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT, 0, none);

    const VkPipelineLibraryCreateInfoKHR libraries = {
        VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, ARRAY_LENGTH(parts), parts};
    struct graphics_state state = {.info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            &libraries, .layout = runner->gpu->layout}};
    bind(runner, VK_PIPELINE_BIND_POINT_GRAPHICS,
         pipeline_create_graphics(runner->gpu, &state, NULL, 0));
    bind_vertices(runner);
}

/* Only the state that RADV needs for a draw; the rest keeps the driver's defaults. */
static void set_object_state(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    VkCommandBuffer commands = runner->commands;
    struct graphics_state state;
    init_state(&state, runner);
    vkCmdSetViewportWithCount(commands, 1, &state.viewport);
    vkCmdSetScissorWithCount(commands, 1, &state.scissor);
    vkCmdSetPrimitiveTopology(commands, choose_topology(step));
    vkCmdSetRasterizerDiscardEnable(commands, false);
    PFN_vkCmdSetPatchControlPointsEXT set_points = GPU_CALL(gpu, vkCmdSetPatchControlPointsEXT);
    PFN_vkCmdSetRasterizationSamplesEXT set_samples =
        GPU_CALL(gpu, vkCmdSetRasterizationSamplesEXT);
    PFN_vkCmdSetColorWriteMaskEXT set_mask = GPU_CALL(gpu, vkCmdSetColorWriteMaskEXT);
    set_points(commands, 3);
    set_samples(commands, VK_SAMPLE_COUNT_1_BIT);
    set_mask(commands, 0, 1, &state.blend.pAttachments->colorWriteMask);
    bind_vertices(runner);
}

/* The shaders are left for the process's end to free. */
static void bind_objects(struct runner *runner, const struct step *step)
{
    struct stage_list list = choose_stages(step);
    VkShaderStageFlagBits stages[MAX_STAGES];
    uint64_t shaders[MAX_STAGES] = {0};
    for (uint32_t i = 0; i < MAX_STAGES; i++)
        stages[i] = (VkShaderStageFlagBits)(1u << i);
    for (uint32_t i = 0; i < list.count; i++) {
        const struct shader_object_create_info info = {
            .sType = STRUCTURE_TYPE_SHADER_CREATE_INFO,
            .stage = list.stages[i],
            .nextStage = i + 1 < list.count ? list.stages[i + 1] : 0,
            .codeType = SHADER_OBJECT_CODE_SPIRV,
            .codeSize = list.code[i].size,
            .pCode = list.code[i].code,
            .pName = "main",
            .pushConstantRangeCount = 1,
            .pPushConstantRanges =
                &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, sizeof(struct push_constants)},
        };
        PFN_create_shaders create =
            GPU_CALL_AS(runner->gpu, PFN_create_shaders, vkCreateShadersEXT);
        CHECK(create(runner->gpu->device, 1, &info, NULL, &shaders[__builtin_ctz(info.stage)]));
    }
    PFN_bind_shaders bind_shaders = GPU_CALL_AS(runner->gpu, PFN_bind_shaders, vkCmdBindShadersEXT);
    bind_shaders(runner->commands, MAX_STAGES, stages, shaders);
    set_object_state(runner, step);
}

static void bind_memory_user(struct runner *runner, const struct step *step)
{
    (void)step;
    bind(runner, VK_PIPELINE_BIND_POINT_COMPUTE,
         pipeline_create_compute(runner->gpu, SPIRV(memory_comp), 0));
}

static void bind_with_debug_information(struct runner *runner, const struct step *step)
{
    struct spirv code = step_has(step, "nonsemantic") ? SPIRV(work_nonsemantic) : SPIRV(work_debug);
    bind(runner, VK_PIPELINE_BIND_POINT_COMPUTE,
         pipeline_create_compute(runner->gpu, code, step_number(runner, step, 0, 0)));
}

static const struct word stage_words[] = {
    {"bindstages", bind_stages,
     "[=tess,geometry,nofragment,input]: bind a new pipeline; `push` follows, and `input` if "
     "named"},
    {"input", set_input, "[=DIVISOR]: set the vertex input",
     "VK_EXT_vertex_input_dynamic_state VK_EXT_vertex_attribute_divisor"},
    {"bindlinked", bind_linked,
     "[=N]: bind one linked from libraries, with N compute pipelines made between its shaders",
     "VK_EXT_graphics_pipeline_library VK_KHR_pipeline_library"},
    {"bindobjects", bind_objects,
     "[=tess,geometry]: bind unlinked shader objects, on RADV; `input` and `push` follow",
     "VK_EXT_shader_object"},
    {"computedebug", bind_with_debug_information,
     "[=VARIANT,nonsemantic]: bind a compute pipeline whose SPIR-V names its source file"},
    {"computememory", bind_memory_user,
     ": bind a compute pipeline that uses shared memory, scratch and constant data"},
};
REGISTER_WORDS(stage_words)
