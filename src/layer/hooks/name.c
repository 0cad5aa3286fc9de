/* SPDX-License-Identifier: MIT */
/* Debug names of pipelines, targets, queues and twins. */
#include "core/registry.h"
#include "hooks.h"
#include "objects/command_buffer.h"
#include "objects/targets.h"
#include "pipelines/pipelines.h"

/* If the object is a queue, gives it: the program's call uses it until end_naming(). */
static struct queue *begin_naming(struct device *device, VkObjectType type, uint64_t handle,
                                  const char *name)
{
    if (!device->backend)
        return NULL;
    struct queue *queue =
        type == VK_OBJECT_TYPE_QUEUE ? device_find_queue(device, (VkQueue)(uintptr_t)handle) : NULL;
    if (queue) {
        object_name_set(&queue->name, name);
        queue_enter_driver(queue);
    } else {
        pipelines_set_name(device, type, handle, name);
        targets_set_name(device, type, handle, name);
    }
    return queue;
}

static VkResult end_naming(struct queue *queue, VkResult result)
{
    if (queue)
        queue_back_from_driver(queue);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer =
        info->objectType == VK_OBJECT_TYPE_COMMAND_BUFFER
            ? command_buffer_of((VkCommandBuffer)(uintptr_t)info->objectHandle)
            : NULL;
    if (buffer)
        command_buffer_set_name(buffer, info->pObjectName);
    struct queue *queue =
        begin_naming(device, info->objectType, info->objectHandle, info->pObjectName);
    return end_naming(queue, device->vk.SetDebugUtilsObjectNameEXT(handle, info));
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_DebugMarkerSetObjectNameEXT(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    /* The two enumerations agree on the types of Vulkan 1.0. */
    struct queue *queue =
        begin_naming(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return end_naming(queue, device->vk.DebugMarkerSetObjectNameEXT(handle, info));
}

const struct hook name_hooks[] = {
    HOOK(SetDebugUtilsObjectNameEXT),
    HOOK(DebugMarkerSetObjectNameEXT),
    {0},
};
