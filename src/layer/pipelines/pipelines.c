/* SPDX-License-Identifier: MIT */
/* Sets up the tables that the other files of this folder fill. */
#include "pipelines.h"

#include <stdlib.h>

#include "core/device_feature.h"
#include "creation.h"
#include "executables.h"
#include "modules.h"
#include "settings/settings.h"
#include "tables.h"
#include "util/message.h"

#define FIRST_SLOTS 16

void pipelines_prepare(struct device *device, struct device_request *request)
{
    static const struct device_feature executables = {
        .extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
        .own_type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
    };
    if (!device->settings->shader_details)
        return;
    /* The extension depends on VK_KHR_get_physical_device_properties2. */
    device->added.pipeline_executables =
        device->instance->has_properties2 && device_request_feature(device, request, &executables);
    if (!device->added.pipeline_executables)
        message_once("--shader-details saves only the SPIR-V on %s, since %s cannot be enabled "
                     "there; the driver's statistics need a driver that has it, and Vulkan 1.1",
                     device->properties.deviceName, executables.extension);
}

bool pipelines_create(struct device *device, const VkDeviceCreateInfo *info)
{
    struct pipelines *all = device->pipelines = calloc(1, sizeof(*all));
    if (!all)
        return false;
#define X(name, ...)                                                                               \
    all->vk.name =                                                                                 \
        (__typeof__(all->vk.name))device->vk.GetDeviceProcAddr(device->handle, "vk" #name);
    NEWER_PIPELINE_FUNCTIONS(X)
#undef X

    const VkPhysicalDeviceShaderModuleIdentifierFeaturesEXT *identifiers = chain_find(
        info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_FEATURES_EXT);
    all->uses_identifiers = identifiers && identifiers->shaderModuleIdentifier &&
                            device->vk.GetShaderModuleIdentifierEXT;
    pthread_mutex_init(&all->deferred_lock, NULL);
    pthread_mutex_init(&all->hash_lock, NULL);
    return handle_map_init(&all->modules, FIRST_SLOTS) &&
           handle_map_init(&all->pipelines, FIRST_SLOTS) &&
           handle_map_init(&all->shaders, FIRST_SLOTS) &&
           handle_map_init(&all->by_identifier, FIRST_SLOTS) &&
           handle_map_init(&all->by_binary, FIRST_SLOTS) &&
           handle_map_init(&all->deferred, FIRST_SLOTS) &&
           handle_map_init(&all->hash_counts, FIRST_SLOTS);
}

static void release_module(void *module)
{
    shader_module_unref(module);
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
    handle_map_finish(&all->modules, release_module);
    handle_map_finish(&all->pipelines, release_pipeline);
    handle_map_finish(&all->shaders, release_pipeline);
    handle_map_finish(&all->by_identifier, release_module);
    handle_map_finish(&all->by_binary, release_pipeline);
    handle_map_finish(&all->deferred, deferred_creation_free);
    handle_map_finish(&all->hash_counts, NULL);
    free(all);
    device->pipelines = NULL;
}

struct pipeline *pipelines_find(struct device *device, VkPipeline handle)
{
    struct pipeline *pipeline = handle_map_find(&device->pipelines->pipelines, HANDLE_KEY(handle));
    if (!pipeline)
        return NULL;
    executables_fetch(device, pipeline, handle);
    return pipeline;
}

void pipelines_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    struct pipelines *all = device->pipelines;
    struct pipeline *pipeline = NULL;
    struct shader_module *module = NULL;
    if (type == VK_OBJECT_TYPE_PIPELINE) {
        pipeline = handle_map_get(&all->pipelines, handle);
    } else if (type == VK_OBJECT_TYPE_SHADER_MODULE) {
        module = handle_map_get(&all->modules, handle);
    } else if (type == OBJECT_TYPE_SHADER_OBJECT) {
        pipeline = handle_map_get(&all->shaders, handle);
        module = pipeline && pipeline->stage_count ? pipeline->stages[0].module : NULL;
    }
    if (pipeline)
        object_name_set(&pipeline->name, name);
    if (module)
        object_name_set(&module->name, name);
}
