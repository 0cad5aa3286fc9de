/* SPDX-License-Identifier: MIT */
#include "shader_objects.h"

#include <xxhash.h>

#include "identity.h"
#include "modules.h"

/* A program that saves a shader's binary may create the shader from that alone in a later run. So
 * that the hash is the same then, it is made from the binary in this run too, unless a command
 * buffer has logged the hash already. */
static void adopt_binary(struct pipelines *all, struct pipeline *shader, uint64_t binary_hash)
{
    pthread_mutex_lock(&all->hash_lock);
    if (!shader->hash_is_final) {
        shader->hash = stage_identity(binary_hash, shader->stages[0].stage, "", NULL);
        pipeline_make_unique(all, shader);
        shader->hash_is_final = true;
    }
    pthread_mutex_unlock(&all->hash_lock);
    pipeline_remember_binary(all, binary_hash, shader);
}

static void make_hash_final(struct pipelines *all, struct pipeline *shader)
{
    if (shader->hash_is_final)
        return;
    pthread_mutex_lock(&all->hash_lock);
    shader->hash_is_final = true;
    pthread_mutex_unlock(&all->hash_lock);
}

struct pipeline *shader_objects_combine(struct device *device, const uint64_t *shaders,
                                        unsigned count)
{
    struct pipeline *combined = NULL;
    for (unsigned i = 0; i < count; i++) {
        struct pipeline *shader = handle_map_get(&device->pipelines->shaders, shaders[i]);
        if (!shader)
            continue;
        make_hash_final(device->pipelines, shader);
        if (count == 1)
            return pipeline_ref(shader);
        if (!combined && !(combined = pipeline_create(0, count)))
            break;
        pipeline_add_part(combined, shader);
        combined->unique_hash += shader->unique_hash;
    }
    return combined;
}

/* Takes over the reference to `module`. */
static struct pipeline *create_shader(struct shader_module *module, VkShaderStageFlagBits stage,
                                      const char *entry_point,
                                      const VkSpecializationInfo *constants)
{
    struct pipeline *shader = module ? pipeline_create(1, 0) : NULL;
    if (shader)
        pipeline_add_stage(shader, module, stage, entry_point, constants);
    else
        shader_module_unref(module);
    return shader;
}

static struct pipeline *describe(struct device *device,
                                 const struct shader_object_create_info *info)
{
    if (info->codeType == SHADER_OBJECT_CODE_SPIRV)
        return create_shader(module_from_spirv(device, info->pCode, info->codeSize), info->stage,
                             info->pName, info->pSpecializationInfo);

    uint64_t hash = XXH3_64bits(info->pCode, info->codeSize);
    struct pipeline *original = handle_map_get(&device->pipelines->by_binary, hash);
    struct pipeline *shader = original
                                  ? pipeline_with_shaders_of(original)
                                  : create_shader(module_without_spirv(SHADER_ORIGIN_BINARY, hash),
                                                  info->stage, "", NULL);
    if (shader)
        shader->hash_is_final = true;
    return shader;
}

void shader_objects_add(struct device *device, uint64_t handle,
                        const struct shader_object_create_info *info)
{
    struct pipeline *shader = describe(device, info);
    if (shader)
        pipeline_register(device->pipelines, &device->pipelines->shaders, handle, shader, false);
}

void shader_objects_remove(struct device *device, uint64_t handle)
{
    pipeline_unref(handle_map_remove(&device->pipelines->shaders, handle));
}

void shader_objects_add_binary(struct device *device, uint64_t handle, const void *data,
                               size_t size)
{
    struct pipeline *shader = handle_map_get(&device->pipelines->shaders, handle);
    if (shader)
        adopt_binary(device->pipelines, shader, XXH3_64bits(data, size));
}
