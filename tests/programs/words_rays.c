/* SPDX-License-Identifier: MIT */
/* Words for ray tracing. There is no scene: with `push=0`, no ray is cast. */
#include "newer_api.h"
#include "pipelines.h"
#include "script.h"

#include "ray.rahit.h"
#include "ray.rcall.h"
#include "ray.rchit.h"
#include "ray.rgen.h"
#include "ray.rmiss.h"

enum group {
    GROUP_GENERATION,
    GROUP_MISS,
    GROUP_CALLABLE,
    GROUP_HIT,
    GROUP_COUNT
};

#define HANDLE_SIZE 32
#define TABLE_ALIGNMENT 64

static VkPipeline create(struct gpu *gpu, const struct step *step,
                         const VkRayTracingPipelineCreateInfoKHR *info)
{
    PFN_vkCreateRayTracingPipelinesKHR call = GPU_CALL(gpu, vkCreateRayTracingPipelinesKHR);
    VkDeferredOperationKHR operation = VK_NULL_HANDLE;
    if (step_has(step, "deferred"))
        CHECK(GPU_CALL(gpu, vkCreateDeferredOperationKHR)(gpu->device, NULL, &operation));
    VkPipeline pipeline;
    VkResult result = call(gpu->device, operation, VK_NULL_HANDLE, 1, info, NULL, &pipeline);
    CHECK(result);

    /* Either call can tell a program that the operation has completed. */
    bool polls = step_has(step, "poll");
    while (result == VK_OPERATION_DEFERRED_KHR &&
           !(polls && GPU_CALL(gpu, vkGetDeferredOperationResultKHR)(gpu->device, operation) ==
                          VK_SUCCESS) &&
           GPU_CALL(gpu, vkDeferredOperationJoinKHR)(gpu->device, operation) != VK_SUCCESS)
        polls = true;
    GPU_CALL(gpu, vkDestroyDeferredOperationKHR)(gpu->device, operation, NULL);
    return pipeline_keep(gpu, pipeline);
}

static VkPipeline create_pipeline(struct gpu *gpu, const struct step *step)
{
    bool through_library = step_has(step, "library");
    const VkPipelineShaderStageCreateInfo stages[] = {
        pipeline_stage(gpu, VK_SHADER_STAGE_RAYGEN_BIT_KHR, SPIRV(ray_rgen), 0),
        pipeline_stage(gpu, VK_SHADER_STAGE_MISS_BIT_KHR, SPIRV(ray_rmiss), 0),
        pipeline_stage(gpu, VK_SHADER_STAGE_CALLABLE_BIT_KHR, SPIRV(ray_rcall), 0),
        pipeline_stage(gpu, VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, SPIRV(ray_rchit), 0),
        pipeline_stage(gpu, VK_SHADER_STAGE_ANY_HIT_BIT_KHR, SPIRV(ray_rahit), 0),
    };
    VkRayTracingShaderGroupCreateInfoKHR groups[GROUP_COUNT];
    for (uint32_t i = 0; i < GROUP_COUNT; i++) {
        bool is_hit = i == GROUP_HIT;
        groups[i] = (VkRayTracingShaderGroupCreateInfoKHR){
            .sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
            .type = is_hit ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                           : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
            .generalShader = is_hit ? VK_SHADER_UNUSED_KHR : i,
            .closestHitShader = is_hit ? i : VK_SHADER_UNUSED_KHR,
            .anyHitShader = is_hit ? i + 1 : VK_SHADER_UNUSED_KHR,
            .intersectionShader = VK_SHADER_UNUSED_KHR,
        };
    }
    const VkRayTracingPipelineInterfaceCreateInfoKHR interface = {
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, NULL, 4, 8};
    VkRayTracingPipelineCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        .flags = through_library ? VK_PIPELINE_CREATE_LIBRARY_BIT_KHR : 0,
        .pLibraryInterface = through_library ? &interface : NULL,
        .stageCount = ARRAY_LENGTH(stages),
        .pStages = stages,
        .groupCount = GROUP_COUNT,
        .pGroups = groups,
        .maxPipelineRayRecursionDepth = 1,
        .layout = gpu->layout,
    };
    const struct flags_2_info flags = {.type = STRUCTURE_TYPE_FLAGS_2_INFO, .flags = info.flags};
    if (step_has(step, "flags2")) {
        info.pNext = &flags;
        info.flags = 0;
    }
    VkPipeline pipeline = create(gpu, step, &info);
    for (size_t i = 0; i < ARRAY_LENGTH(stages); i++)
        vkDestroyShaderModule(gpu->device, stages[i].module, NULL);
    if (!through_library)
        return pipeline;

    const VkPipelineLibraryCreateInfoKHR library = {
        VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, 1, &pipeline};
    info.flags = info.stageCount = info.groupCount = 0;
    info.pLibraryInfo = &library;
    info.pNext = NULL;
    return create(gpu, step, &info);
}

/* Where the buffer holds the group's binding table, of one entry. */
static size_t table_offset(enum group group)
{
    return (size_t)align_up(offsetof(struct gpu_data, scratch), TABLE_ALIGNMENT) +
           (size_t)group * TABLE_ALIGNMENT;
}

static void bind_rays(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    PFN_vkGetRayTracingShaderGroupHandlesKHR get =
        GPU_CALL(gpu, vkGetRayTracingShaderGroupHandlesKHR);
    runner->pipeline = create_pipeline(gpu, step);
    for (enum group group = 0; group < GROUP_COUNT; group++)
        CHECK(get(gpu->device, runner->pipeline, group, 1, HANDLE_SIZE,
                  (char *)gpu->data + table_offset(group)));
    vkCmdBindPipeline(runner->commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, runner->pipeline);
}

static void trace_rays(struct runner *runner, const struct step *step)
{
    VkStridedDeviceAddressRegionKHR tables[GROUP_COUNT];
    for (enum group group = 0; group < GROUP_COUNT; group++)
        tables[group] = (VkStridedDeviceAddressRegionKHR){
            runner->gpu->buffer_address + table_offset(group), HANDLE_SIZE, HANDLE_SIZE};
    PFN_vkCmdTraceRaysKHR call = GPU_CALL(runner->gpu, vkCmdTraceRaysKHR);
    call(runner->commands, &tables[GROUP_GENERATION], &tables[GROUP_MISS], &tables[GROUP_HIT],
         &tables[GROUP_CALLABLE], step_number(runner, step, 0, 1), step_number(runner, step, 1, 1),
         1);
}

static const struct word ray_words[] = {
    {"bindrays", bind_rays,
     "[=library,flags2,deferred,poll]: bind a new ray-tracing pipeline of five shaders; `push` "
     "follows, and flags2 needs VK_KHR_maintenance5",
     "VK_KHR_ray_tracing_pipeline VK_KHR_acceleration_structure VK_KHR_deferred_host_operations "
     "VK_KHR_pipeline_library"},
    {"rays", trace_rays, "[=WIDTH,HEIGHT]: vkCmdTraceRaysKHR"},
};
REGISTER_WORDS(ray_words)
