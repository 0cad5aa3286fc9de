/* SPDX-License-Identifier: MIT */
#include "pipelines.h"

#include <stdlib.h>
#include <xxhash.h>

#include "core/backend.h"
#include "core/registry.h"
#include "spirv.h"

struct pipelines {
    struct handle_map modules;   /* struct spirv_summary */
    struct handle_map pipelines; /* struct pipeline, as are shader objects */
    struct handle_map shaders;
    struct handle_map hashes; /* every one given out so far */
    atomic_uint repeats;
};

bool pipelines_create(struct device *device)
{
    struct pipelines *all = device->pipelines = calloc(1, sizeof(*all));
    return all && handle_map_init(&all->modules, 64) && handle_map_init(&all->pipelines, 64) &&
           handle_map_init(&all->shaders, 16) && handle_map_init(&all->hashes, 64);
}

static void release_pipeline(void *pipeline)
{
    pipeline_unref(pipeline);
}

void pipelines_destroy(struct device *device)
{
    struct pipelines *all = device->pipelines;
    if (!all)
        return;
    handle_map_finish(&all->modules, free);
    handle_map_finish(&all->pipelines, release_pipeline);
    handle_map_finish(&all->shaders, release_pipeline);
    handle_map_finish(&all->hashes, NULL);
    free(all);
    device->pipelines = NULL;
}

enum shader_stage shader_stage_of(VkShaderStageFlagBits stage)
{
    switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT:
        return SHADER_STAGE_VERTEX;
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT:
        return SHADER_STAGE_TESS_CONTROL;
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT:
        return SHADER_STAGE_TESS_EVALUATION;
    case VK_SHADER_STAGE_GEOMETRY_BIT:
        return SHADER_STAGE_GEOMETRY;
    case VK_SHADER_STAGE_FRAGMENT_BIT:
        return SHADER_STAGE_FRAGMENT;
    case VK_SHADER_STAGE_COMPUTE_BIT:
    case VK_SHADER_STAGE_RAYGEN_BIT_KHR:
        return SHADER_STAGE_COMPUTE;
    case VK_SHADER_STAGE_MESH_BIT_EXT:
        return SHADER_STAGE_MESH;
    case VK_SHADER_STAGE_TASK_BIT_EXT:
        return SHADER_STAGE_TASK;
    default:
        return SHADER_STAGE_COUNT;
    }
}

/* A pipeline's hash is the sum of its stages', so linking from libraries does not change it. */
static void add_stage(struct pipeline *pipeline, const struct spirv_summary *code,
                      VkShaderStageFlagBits vulkan_stage, const char *entry_point,
                      const VkSpecializationInfo *constants)
{
    uint64_t hash =
        XXH3_64bits_withSeed(entry_point, strlen(entry_point), code->hash + vulkan_stage);
    /* Entry by entry: the bytes between them may be anything. */
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &constants->pMapEntries[i];
        hash = XXH3_64bits_withSeed((const char *)constants->pData + entry->offset, entry->size,
                                    hash + entry->constantID);
    }
    pipeline->hash += hash;

    enum shader_stage stage = shader_stage_of(vulkan_stage);
    if (stage < SHADER_STAGE_COUNT && !pipeline->stage_hashes[stage])
        pipeline->stage_hashes[stage] = (uint32_t)code->hash ? (uint32_t)code->hash : 1;
    if (vulkan_stage == VK_SHADER_STAGE_COMPUTE_BIT)
        pipeline->workgroup_invocations = spirv_workgroup_invocations(code, entry_point, constants);
}

static void add_pipeline_stage(struct pipelines *all, struct pipeline *pipeline,
                               const VkPipelineShaderStageCreateInfo *info)
{
    const VkShaderModuleCreateInfo *inline_code =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
        info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    struct spirv_summary identified = {0}, *owned = NULL;
    const struct spirv_summary *code = NULL;
    if (info->module) {
        code = handle_map_get(&all->modules, HANDLE_KEY(info->module));
    } else if (inline_code) {
        code = owned = spirv_summarize(inline_code->pCode, inline_code->codeSize);
    } else if (identifier) {
        identified.hash = XXH3_64bits(identifier->pIdentifier, identifier->identifierSize);
        code = &identified;
    }
    if (code)
        add_stage(pipeline, code, info->stage, info->pName, info->pSpecializationInfo);
    free(owned);
}

static void add_part(struct pipeline *pipeline, const struct pipeline *part)
{
    pipeline->hash += part->hash;
    for (int stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        if (!pipeline->stage_hashes[stage])
            pipeline->stage_hashes[stage] = part->stage_hashes[stage];
    }
}

static struct pipeline *pipeline_create(void)
{
    struct pipeline *pipeline = calloc(1, sizeof(*pipeline));
    if (pipeline)
        pipeline->references = 1;
    return pipeline;
}

/* Takes over the reference. A driver may give one handle twice; the first is kept. */
static void remember(struct pipelines *all, struct handle_map *map, uint64_t handle,
                     struct pipeline *pipeline)
{
    pipeline->unique_hash = pipeline->hash;
    if (!handle_map_insert(&all->hashes, pipeline->hash, all)) {
        unsigned repeat = ++all->repeats;
        pipeline->unique_hash = XXH3_64bits_withSeed(&repeat, sizeof(repeat), pipeline->hash) | 1;
    }
    if (!handle_map_insert(map, handle, pipeline))
        pipeline_unref(pipeline);
}

static void add_pipeline(struct pipelines *all, VkPipeline handle, uint32_t stage_count,
                         const VkPipelineShaderStageCreateInfo *stages,
                         const VkPipelineLibraryCreateInfoKHR *libraries)
{
    struct pipeline *pipeline = handle ? pipeline_create() : NULL;
    if (!pipeline)
        return;
    for (uint32_t i = 0; i < stage_count; i++)
        add_pipeline_stage(all, pipeline, &stages[i]);
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
        const struct pipeline *library =
            handle_map_get(&all->pipelines, HANDLE_KEY(libraries->pLibraries[i]));
        if (library)
            add_part(pipeline, library);
    }
    remember(all, &all->pipelines, HANDLE_KEY(handle), pipeline);
}

struct pipeline *pipelines_get(struct device *device, VkPipeline handle)
{
    struct pipeline *pipeline = handle_map_get(&device->pipelines->pipelines, HANDLE_KEY(handle));
    return pipeline ? pipeline_ref(pipeline) : NULL;
}

struct pipeline *pipelines_combine_shaders(struct device *device, const uint64_t *shaders,
                                           unsigned count)
{
    struct pipeline *combined = NULL;
    for (unsigned i = 0; i < count; i++) {
        struct pipeline *shader = handle_map_get(&device->pipelines->shaders, shaders[i]);
        if (!shader)
            continue;
        if (count == 1)
            return pipeline_ref(shader);
        if (!combined && !(combined = pipeline_create()))
            break;
        add_part(combined, shader);
        combined->unique_hash += shader->unique_hash;
    }
    return combined;
}

void pipelines_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    struct pipeline *pipeline = NULL;
    if (type == VK_OBJECT_TYPE_PIPELINE)
        pipeline = handle_map_get(&device->pipelines->pipelines, handle);
    else if (type == OBJECT_TYPE_SHADER)
        pipeline = handle_map_get(&device->pipelines->shaders, handle);
    if (pipeline)
        object_name_set(&pipeline->name, name);
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkShaderModule *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.CreateShaderModule(handle, info, allocator, created);
    struct spirv_summary *summary =
        result == VK_SUCCESS ? spirv_summarize(info->pCode, info->codeSize) : NULL;
    if (summary && !handle_map_insert(&device->pipelines->modules, HANDLE_KEY(*created), summary))
        free(summary);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                                           const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    free(handle_map_remove(&device->pipelines->modules, HANDLE_KEY(module)));
    device->vk.DestroyShaderModule(handle, module, allocator);
}

/* Whatever the result, each pipeline that was not created is null. */
static VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                             const VkGraphicsPipelineCreateInfo *infos,
                             const VkAllocationCallbacks *allocator, VkPipeline *created)
{
    const VkFlags with_shaders = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
    struct device *device = device_of(handle);
    VkResult result =
        device->vk.CreateGraphicsPipelines(handle, cache, count, infos, allocator, created);
    for (uint32_t i = 0; i < count; i++) {
        const VkGraphicsPipelineLibraryCreateInfoEXT *part =
            chain_find(infos[i].pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
        bool has_stages = !part || (part->flags & with_shaders);
        add_pipeline(
            device->pipelines, created[i], has_stages ? infos[i].stageCount : 0, infos[i].pStages,
            chain_find(infos[i].pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                            const VkComputePipelineCreateInfo *infos,
                            const VkAllocationCallbacks *allocator, VkPipeline *created)
{
    struct device *device = device_of(handle);
    VkResult result =
        device->vk.CreateComputePipelines(handle, cache, count, infos, allocator, created);
    for (uint32_t i = 0; i < count; i++)
        add_pipeline(device->pipelines, created[i], 1, &infos[i].stage, NULL);
    return result;
}

static struct ray_group describe_ray_group(const VkRayTracingPipelineCreateInfoKHR *info,
                                           uint32_t index)
{
    const VkRayTracingShaderGroupCreateInfoKHR *group = &info->pGroups[index];
    if (group->type == VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR)
        return (struct ray_group){{RAY_SHADER_CLOSEST_HIT, RAY_SHADER_ANY_HIT}};
    if (group->type == VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR)
        return (struct ray_group){{RAY_SHADER_CLOSEST_HIT, RAY_SHADER_INTERSECTION}};
    VkShaderStageFlagBits stage =
        group->generalShader < info->stageCount ? info->pStages[group->generalShader].stage : 0;
    return (struct ray_group){{stage == VK_SHADER_STAGE_RAYGEN_BIT_KHR ? RAY_SHADER_GENERATION
                               : stage == VK_SHADER_STAGE_MISS_BIT_KHR ? RAY_SHADER_MISS
                                                                       : RAY_SHADER_CALLABLE}};
}

/* A pipeline's own groups come first, then each library's. Out of memory, the list ends early. */
static void add_ray_groups(struct device *device, VkPipeline handle,
                           const VkRayTracingPipelineCreateInfoKHR *info)
{
    struct handle_map *known = &device->pipelines->pipelines;
    struct pipeline *pipeline = handle ? handle_map_get(known, HANDLE_KEY(handle)) : NULL;
    if (!pipeline || pipeline->ray_groups.count ||
        !ARRAY_RESERVE(&pipeline->ray_groups, info->groupCount))
        return;
    for (uint32_t i = 0; i < info->groupCount; i++)
        pipeline->ray_groups.items[pipeline->ray_groups.count++] = describe_ray_group(info, i);
    for (uint32_t i = 0; info->pLibraryInfo && i < info->pLibraryInfo->libraryCount; i++) {
        const struct pipeline *library =
            handle_map_get(known, HANDLE_KEY(info->pLibraryInfo->pLibraries[i]));
        if (!library || !ARRAY_RESERVE(&pipeline->ray_groups,
                                       pipeline->ray_groups.count + library->ray_groups.count))
            break;
        for (size_t j = 0; j < library->ray_groups.count; j++)
            pipeline->ray_groups.items[pipeline->ray_groups.count++] = library->ray_groups.items[j];
    }

    /* Only a thread trace needs the handles, and a library may not be asked for them. */
    if (!device->backend->needs_ray_group_handles ||
        info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)
        return;
    for (uint32_t i = 0; i < pipeline->ray_groups.count; i++) {
        struct ray_group *group = &pipeline->ray_groups.items[i];
        device->vk.GetRayTracingShaderGroupHandlesKHR(device->handle, handle, i, 1,
                                                      sizeof(group->handle), group->handle);
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRayTracingPipelinesKHR(
    VkDevice handle, VkDeferredOperationKHR deferred, VkPipelineCache cache, uint32_t count,
    const VkRayTracingPipelineCreateInfoKHR *infos, const VkAllocationCallbacks *allocator,
    VkPipeline *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.CreateRayTracingPipelinesKHR(handle, deferred, cache, count, infos,
                                                              allocator, created);
    /* A deferred operation has no handles yet, so its pipelines stay unknown. */
    for (uint32_t i = 0; result != VK_OPERATION_DEFERRED_KHR && i < count; i++) {
        add_pipeline(device->pipelines, created[i], infos[i].stageCount, infos[i].pStages,
                     infos[i].pLibraryInfo);
        add_ray_groups(device, created[i], &infos[i]);
    }
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                                       const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    pipeline_unref(handle_map_remove(&device->pipelines->pipelines, HANDLE_KEY(pipeline)));
    device->vk.DestroyPipeline(handle, pipeline, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateShadersEXT(VkDevice handle, uint32_t count,
                                                            const struct shader_create_info *infos,
                                                            const VkAllocationCallbacks *allocator,
                                                            uint64_t *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.CreateShadersEXT(handle, count, infos, allocator, created);
    for (uint32_t i = 0; i < count; i++) {
        const struct shader_create_info *info = &infos[i];
        struct spirv_summary *code =
            created[i] ? spirv_summarize(info->pCode, info->codeSize) : NULL;
        struct pipeline *shader = code ? pipeline_create() : NULL;
        if (shader) {
            bool is_spirv = info->codeType == SHADER_CODE_TYPE_SPIRV;
            add_stage(shader, code, info->stage, is_spirv ? info->pName : "",
                      is_spirv ? info->pSpecializationInfo : NULL);
            remember(device->pipelines, &device->pipelines->shaders, created[i], shader);
        }
        free(code);
    }
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderEXT(VkDevice handle, uint64_t shader,
                                                        const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    pipeline_unref(handle_map_remove(&device->pipelines->shaders, shader));
    device->vk.DestroyShaderEXT(handle, shader, allocator);
}

const struct hook pipeline_hooks[] = {
    HOOK(CreateShaderModule),
    HOOK(DestroyShaderModule),
    HOOK(CreateGraphicsPipelines),
    HOOK(CreateComputePipelines),
    HOOK(CreateRayTracingPipelinesKHR),
    HOOK(DestroyPipeline),
    HOOK(CreateShadersEXT),
    HOOK(DestroyShaderEXT),
    {0},
};
