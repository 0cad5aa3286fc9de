/* SPDX-License-Identifier: MIT */
#include "modules.h"

#include <stdlib.h>
#include <xxhash.h>

#include "settings/settings.h"
#include "spirv.h"
#include "spirv_name.h"

struct shader_module *module_without_spirv(enum shader_origin origin, uint64_t hash)
{
    struct shader_module *module = malloc(sizeof(*module));
    if (module)
        *module = (struct shader_module){
            .references = 1, .origin = origin, .hash = hash, .identity = hash};
    return module;
}

struct shader_module *module_from_spirv(const struct device *device, const uint32_t *code,
                                        size_t size)
{
    size_t kept_size = device->settings->shader_details ? size : 0;
    struct shader_module *module = calloc(1, sizeof(*module) + kept_size);
    if (!module || !(module->summary = spirv_summarize(code, size))) {
        free(module);
        return NULL;
    }
    module->references = 1;
    module->origin = SHADER_ORIGIN_SPIRV;
    module->hash = module->identity = module->summary->hash;
    module->spirv_size = kept_size;
    memcpy(module->spirv, code, kept_size);
    object_name_set(&module->name, spirv_name(code, size));
    return module;
}

/* With a warm cache the program may give the identifier and never the SPIR-V. So that a pipeline
 * has the same hash then, it is made from the identifier in every run. */
static void adopt_identifier(struct pipelines *all, struct shader_module *module,
                             const VkShaderModuleIdentifierEXT *identifier)
{
    if (identifier->identifierSize == 0)
        return;
    module->identity = XXH3_64bits(identifier->identifier, identifier->identifierSize);
    if (!handle_map_insert(&all->by_identifier, module->identity, shader_module_ref(module)))
        shader_module_unref(module);
}

/* `handle` is null for code that is given inline. */
static struct shader_module *create_module(struct device *device, VkShaderModule handle,
                                           const VkShaderModuleCreateInfo *info)
{
    struct pipelines *all = device->pipelines;
    struct shader_module *module = module_from_spirv(device, info->pCode, info->codeSize);
    if (!module || !all->uses_identifiers)
        return module;

    VkShaderModuleIdentifierEXT identifier = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT,
    };
    if (handle) {
        device->vk.GetShaderModuleIdentifierEXT(device->handle, handle, &identifier);
    } else {
        VkShaderModuleCreateInfo alone = *info;
        alone.pNext = NULL; /* the rest of the chain is the stage's */
        device->vk.GetShaderModuleCreateInfoIdentifierEXT(device->handle, &alone, &identifier);
    }
    adopt_identifier(all, module, &identifier);
    return module;
}

struct shader_module *module_of_stage(struct device *device,
                                      const VkPipelineShaderStageCreateInfo *info)
{
    struct pipelines *all = device->pipelines;
    struct shader_module *module;
    if (info->module) {
        module = handle_map_get(&all->modules, HANDLE_KEY(info->module));
        return module ? shader_module_ref(module) : NULL;
    }

    const VkShaderModuleCreateInfo *inline_code =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
        info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (inline_code) {
        module = create_module(device, VK_NULL_HANDLE, inline_code);
    } else if (identifier && identifier->identifierSize > 0) {
        uint64_t hash = XXH3_64bits(identifier->pIdentifier, identifier->identifierSize);
        module = handle_map_get(&all->by_identifier, hash);
        module = module ? shader_module_ref(module)
                        : module_without_spirv(SHADER_ORIGIN_IDENTIFIER, hash);
    } else {
        return NULL;
    }

    /* Code without a handle gets its debug name in the stage's chain. */
    const VkDebugUtilsObjectNameInfoEXT *name =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    if (module && name)
        object_name_set(&module->name, name->pObjectName);
    return module;
}

void modules_add(struct device *device, VkShaderModule handle, const VkShaderModuleCreateInfo *info)
{
    struct shader_module *module = create_module(device, handle, info);
    if (module && !handle_map_insert(&device->pipelines->modules, HANDLE_KEY(handle), module))
        shader_module_unref(module);
}

void modules_remove(struct device *device, VkShaderModule handle)
{
    shader_module_unref(handle_map_remove(&device->pipelines->modules, HANDLE_KEY(handle)));
}

void modules_add_identifier(struct device *device, const VkShaderModuleCreateInfo *info,
                            const VkShaderModuleIdentifierEXT *identifier)
{
    struct shader_module *module = module_from_spirv(device, info->pCode, info->codeSize);
    if (module)
        adopt_identifier(device->pipelines, module, identifier);
    shader_module_unref(module);
}
