/* SPDX-License-Identifier: MIT */
/* Instances, and what the layer adds to a physical device: an extension and itself as a tool. */
#include <stdlib.h>
#include <string.h>

#include "capture/process.h"
#include "core/registry.h"
#include "frame_boundary.h"
#include "hooks.h"
#include "settings/settings.h"
#include "util/macros.h"

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateInstance(const VkInstanceCreateInfo *info,
                                                          const VkAllocationCallbacks *allocator,
                                                          VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link =
        (void *)chain_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link && link->function != VK_LAYER_LINK_INFO)
        link = (void *)chain_find(link->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    PFN_vkGetInstanceProcAddr next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    process_init();
    struct instance *instance = calloc(1, sizeof(*instance));
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result =
        ((PFN_vkCreateInstance)next(VK_NULL_HANDLE, "vkCreateInstance"))(info, allocator, handle);
    if (result != VK_SUCCESS) {
        free(instance);
        return result;
    }

    const VkApplicationInfo *application = info->pApplicationInfo;
    instance->handle = *handle;
    instance->has_allocator = allocator != NULL;
    instance->api_version =
        application && application->apiVersion ? application->apiVersion : VK_API_VERSION_1_0;
    instance->has_properties2 = instance->api_version >= VK_API_VERSION_1_1;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        instance->has_properties2 |=
            strcmp(info->ppEnabledExtensionNames[i],
                   VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME) == 0;
    instance_dispatch_init(&instance->vk, next, *handle);
    if (!handle_map_insert(&registry.instances, dispatch_key(*handle), instance)) {
        instance->vk.DestroyInstance(*handle, allocator);
        free(instance);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyInstance(VkInstance handle,
                                                       const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct instance *instance = handle_map_remove(&registry.instances, dispatch_key(handle));
    instance->vk.DestroyInstance(handle, allocator);
    free(instance);
}

const struct hook instance_hooks[] = {
    HOOK(CreateInstance),
    HOOK(DestroyInstance),
    HOOK(CreateDevice),
    {0},
};

static const VkExtensionProperties own_extensions[] = {
    {.extensionName = FRAME_BOUNDARY_EXTENSION, .specVersion = 1},
    {.extensionName = VK_EXT_TOOLING_INFO_EXTENSION_NAME, .specVersion = 1},
};

static VkResult give_extensions(const VkExtensionProperties *all, uint32_t total, uint32_t *count,
                                VkExtensionProperties *out)
{
    VkResult result = out && *count < total ? VK_INCOMPLETE : VK_SUCCESS;
    if (result == VK_SUCCESS)
        *count = total;
    if (out)
        memcpy(out, all, *count * sizeof(*all));
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_EnumerateDeviceExtensionProperties(
    VkPhysicalDevice physical, const char *layer, uint32_t *count, VkExtensionProperties *out)
{
    const struct instance *instance = instance_of(physical);
    if (layer && strcmp(layer, LAYER_NAME) == 0)
        return give_extensions(own_extensions, ARRAY_LENGTH(own_extensions), count, out);
    if (layer && *layer)
        return instance->vk.EnumerateDeviceExtensionProperties(physical, layer, count, out);

    VkExtensionProperties *all;
    uint32_t total;
    VkResult result =
        instance_list_extensions(instance, physical, ARRAY_LENGTH(own_extensions), &all, &total);
    if (result == VK_SUCCESS) {
        for (size_t i = 0; i < ARRAY_LENGTH(own_extensions); i++) {
            if (!extensions_include(all, total, own_extensions[i].extensionName))
                all[total++] = own_extensions[i];
        }
        result = give_extensions(all, total, count, out);
    }
    free(all);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL
hook_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features)
{
    frame_boundary_get_features(instance_of(physical)->vk.GetPhysicalDeviceFeatures2, physical,
                                features);
}

static VKAPI_ATTR void VKAPI_CALL
hook_GetPhysicalDeviceFeatures2KHR(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features)
{
    frame_boundary_get_features(instance_of(physical)->vk.GetPhysicalDeviceFeatures2KHR, physical,
                                features);
}

static VkResult list_tools(PFN_vkGetPhysicalDeviceToolProperties next, VkPhysicalDevice physical,
                           uint32_t *count, VkPhysicalDeviceToolProperties *tools)
{
    if (!process_settings())
        return next(physical, count, tools);
    if (tools && *count == 0)
        return VK_INCOMPLETE;
    uint32_t others = tools ? *count - 1 : 0;
    VkResult result = next(physical, &others, tools ? tools + 1 : NULL);
    *count = others + 1;
    if (tools) {
        *tools = (VkPhysicalDeviceToolProperties){
            .sType = tools->sType,
            .pNext = tools->pNext,
            .name = "sqtt-capture",
            .version = SQTT_CAPTURE_VERSION,
            .purposes = VK_TOOL_PURPOSE_PROFILING_BIT | VK_TOOL_PURPOSE_TRACING_BIT |
                        VK_TOOL_PURPOSE_DEBUG_MARKERS_BIT_EXT,
            .description = "Takes AMD thread traces, and times draws on any GPU",
            .layer = LAYER_NAME,
        };
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_GetPhysicalDeviceToolProperties(
    VkPhysicalDevice physical, uint32_t *count, VkPhysicalDeviceToolProperties *tools)
{
    return list_tools(instance_of(physical)->vk.GetPhysicalDeviceToolProperties, physical, count,
                      tools);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_GetPhysicalDeviceToolPropertiesEXT(
    VkPhysicalDevice physical, uint32_t *count, VkPhysicalDeviceToolProperties *tools)
{
    return list_tools(instance_of(physical)->vk.GetPhysicalDeviceToolPropertiesEXT, physical, count,
                      tools);
}

const struct hook physical_device_hooks[] = {
    HOOK(EnumerateDeviceExtensionProperties), HOOK(GetPhysicalDeviceFeatures2),
    HOOK(GetPhysicalDeviceFeatures2KHR),      HOOK(GetPhysicalDeviceToolProperties),
    HOOK(GetPhysicalDeviceToolPropertiesEXT), {0},
};
