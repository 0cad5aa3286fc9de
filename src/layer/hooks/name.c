/* SPDX-License-Identifier: MIT */
/* Debug names of pipelines and queues. */
#include "core/registry.h"
#include "hooks.h"
#include "objects/pipelines.h"

static void set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    if (!device->backend)
        return;
    struct queue *queue =
        type == VK_OBJECT_TYPE_QUEUE ? device_find_queue(device, (VkQueue)(uintptr_t)handle) : NULL;
    if (queue)
        object_name_set(&queue->name, name);
    else
        pipelines_set_name(device, type, handle, name);
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    set_name(device, info->objectType, info->objectHandle, info->pObjectName);
    return device->vk.SetDebugUtilsObjectNameEXT(handle, info);
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_DebugMarkerSetObjectNameEXT(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    /* The two enumerations agree on the types of Vulkan 1.0. */
    set_name(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return device->vk.DebugMarkerSetObjectNameEXT(handle, info);
}

const struct hook name_hooks[] = {
    HOOK(SetDebugUtilsObjectNameEXT),
    HOOK(DebugMarkerSetObjectNameEXT),
    {0},
};
