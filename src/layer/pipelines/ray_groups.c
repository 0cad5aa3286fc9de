/* SPDX-License-Identifier: MIT */
#include "ray_groups.h"

static struct ray_group describe_ray_group(const VkRayTracingPipelineCreateInfoKHR *info,
                                           uint32_t index)
{
    const VkRayTracingShaderGroupCreateInfoKHR *group = &info->pGroups[index];
    if (group->type == VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR)
        return (struct ray_group){.shaders = {RAY_SHADER_CLOSEST_HIT, RAY_SHADER_ANY_HIT}};
    if (group->type == VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR)
        return (struct ray_group){.shaders = {RAY_SHADER_CLOSEST_HIT, RAY_SHADER_INTERSECTION}};
    VkShaderStageFlagBits stage =
        group->generalShader < info->stageCount ? info->pStages[group->generalShader].stage : 0;
    return (struct ray_group){
        .shaders = {stage == VK_SHADER_STAGE_RAYGEN_BIT_KHR ? RAY_SHADER_GENERATION
                    : stage == VK_SHADER_STAGE_MISS_BIT_KHR ? RAY_SHADER_MISS
                                                            : RAY_SHADER_CALLABLE}};
}

/* A pipeline's own groups come first, then each library's. */
void ray_groups_describe(struct device *device, struct pipeline *pipeline, VkPipeline handle,
                         const struct pipeline_info *info)
{
    struct pipelines *all = device->pipelines;
    if (!ARRAY_RESERVE(&pipeline->ray_groups, info->rays->groupCount))
        return;
    for (uint32_t i = 0; i < info->rays->groupCount; i++)
        pipeline->ray_groups.items[pipeline->ray_groups.count++] =
            describe_ray_group(info->rays, i);
    for (uint32_t i = 0; i < info->library_count; i++) {
        const struct pipeline *library =
            handle_map_get(&all->pipelines, HANDLE_KEY(info->libraries[i]));
        if (!library || !ARRAY_RESERVE(&pipeline->ray_groups,
                                       pipeline->ray_groups.count + library->ray_groups.count))
            break;
        for (size_t j = 0; j < library->ray_groups.count; j++)
            pipeline->ray_groups.items[pipeline->ray_groups.count++] = library->ray_groups.items[j];
    }

    /* A library may not be asked for its handles. */
    if (info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)
        return;
    for (uint32_t i = 0; i < pipeline->ray_groups.count; i++) {
        struct ray_group *group = &pipeline->ray_groups.items[i];
        device->vk.GetRayTracingShaderGroupHandlesKHR(device->handle, handle, i, 1,
                                                      sizeof(group->handle), group->handle);
    }
}
