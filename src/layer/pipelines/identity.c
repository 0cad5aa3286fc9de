/* SPDX-License-Identifier: MIT */
#include "identity.h"

#include <xxhash.h>

#include "modules.h"
#include "spirv.h"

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

uint64_t stage_identity(uint64_t module_identity, VkShaderStageFlagBits stage,
                        const char *entry_point, const VkSpecializationInfo *constants)
{
    uint64_t hash = XXH3_64bits_withSeed(entry_point, strlen(entry_point), module_identity + stage);
    /* Entry by entry: the bytes between them may be anything. */
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &constants->pMapEntries[i];
        hash = XXH3_64bits_withSeed((const char *)constants->pData + entry->offset, entry->size,
                                    hash + entry->constantID);
    }
    return hash;
}

void pipeline_add_stage(struct pipeline *pipeline, struct shader_module *module,
                        VkShaderStageFlagBits stage, const char *entry_point,
                        const VkSpecializationInfo *constants)
{
    if (!module)
        return;
    pipeline->stages[pipeline->stage_count++] = (struct pipeline_stage){
        .stage = stage, .module = module, .entry_point = strdup(entry_point)};
    pipeline->hash += stage_identity(module->identity, stage, entry_point, constants);

    enum shader_stage column = shader_stage_of(stage);
    if (column < SHADER_STAGE_COUNT && !pipeline->stage_hashes[column])
        pipeline->stage_hashes[column] = (uint32_t)module->hash ? (uint32_t)module->hash : 1;
    if (stage == VK_SHADER_STAGE_COMPUTE_BIT && module->summary)
        pipeline->workgroup_invocations =
            spirv_workgroup_invocations(module->summary, entry_point, constants);
}

void pipeline_add_part(struct pipeline *pipeline, struct pipeline *part)
{
    pipeline->parts[pipeline->part_count++] = pipeline_ref(part);
    pipeline->hash += part->hash;
    for (int stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        if (!pipeline->stage_hashes[stage])
            pipeline->stage_hashes[stage] = part->stage_hashes[stage];
    }
    if (!pipeline->workgroup_invocations)
        pipeline->workgroup_invocations = part->workgroup_invocations;
}

struct pipeline *pipeline_with_shaders_of(struct pipeline *original)
{
    struct pipeline *pipeline = pipeline_create(0, 1);
    if (pipeline)
        pipeline_add_part(pipeline, original);
    return pipeline;
}

struct pipeline *pipeline_describe(struct device *device, const struct pipeline_info *info,
                                   uint64_t binaries_hash)
{
    struct pipeline *pipeline = pipeline_create(info->stage_count, info->library_count);
    if (!pipeline)
        return NULL;
    for (uint32_t i = 0; i < info->stage_count; i++) {
        const VkPipelineShaderStageCreateInfo *stage = &info->stages[i];
        struct shader_module *module = module_of_stage(device, stage);
        if (!module && binaries_hash)
            module = module_without_spirv(SHADER_ORIGIN_BINARY,
                                          XXH3_64bits_withSeed(&i, sizeof(i), binaries_hash));
        pipeline_add_stage(pipeline, module, stage->stage, stage->pName ? stage->pName : "",
                           stage->pSpecializationInfo);
    }
    for (uint32_t i = 0; i < info->library_count; i++) {
        struct pipeline *library =
            handle_map_get(&device->pipelines->pipelines, HANDLE_KEY(info->libraries[i]));
        if (library)
            pipeline_add_part(pipeline, library);
    }
    if (binaries_hash)
        pipeline->hash = binaries_hash;
    return pipeline;
}

/* Repeats are counted for each hash, so that other pipelines' order of creation does not matter. */
void pipeline_make_unique(struct pipelines *all, struct pipeline *pipeline)
{
    uint64_t hash = pipeline->hash ? pipeline->hash : 1;
    uint32_t earlier = (uint32_t)(uintptr_t)handle_map_remove(&all->hash_counts, hash);
    handle_map_insert(&all->hash_counts, hash, (void *)((uintptr_t)earlier + 1));
    pipeline->unique_hash =
        earlier ? XXH3_64bits_withSeed(&earlier, sizeof(earlier), hash) | 1 : hash;
}

void pipeline_register(struct pipelines *all, struct handle_map *map, uint64_t handle,
                       struct pipeline *pipeline, bool is_library)
{
    if (!is_library) {
        pthread_mutex_lock(&all->hash_lock);
        pipeline_make_unique(all, pipeline);
        pthread_mutex_unlock(&all->hash_lock);
    }
    /* A driver may give one handle twice; the first is kept. */
    if (!handle_map_insert(map, handle, pipeline))
        pipeline_unref(pipeline);
}

void pipeline_remember_binary(struct pipelines *all, uint64_t binary_hash,
                              struct pipeline *pipeline)
{
    if (!handle_map_insert(&all->by_binary, binary_hash, pipeline_ref(pipeline)))
        pipeline_unref(pipeline);
}
