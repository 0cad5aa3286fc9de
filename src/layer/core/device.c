/* SPDX-License-Identifier: MIT */
#include "device.h"

#include <stdlib.h>

/* At each call the loader reads every layer's manifest into megabytes of heap, so the number is not
 * asked for first. */
VkResult instance_list_extensions(const struct instance *instance, VkPhysicalDevice physical,
                                  uint32_t spare, VkExtensionProperties **list, uint32_t *count)
{
    VkResult result = VK_INCOMPLETE;
    *list = NULL;
    for (uint32_t room = 384; result == VK_INCOMPLETE; room *= 2) {
        free(*list);
        *list = reallocarray(NULL, room + spare, sizeof(**list));
        *count = room;
        result = *list
                     ? instance->vk.EnumerateDeviceExtensionProperties(physical, NULL, count, *list)
                     : VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    return result;
}

bool device_supports_extension(const struct device *device, const char *name)
{
    VkExtensionProperties *extensions;
    uint32_t count;
    bool found = instance_list_extensions(device->instance, device->physical, 0, &extensions,
                                          &count) == VK_SUCCESS &&
                 extensions_include(extensions, count, name);
    free(extensions);
    return found;
}

bool device_info_enables_extension(const VkDeviceCreateInfo *info, const char *name)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    }
    return false;
}

VkResult device_allocate_command_buffer(struct device *device, VkCommandPool pool,
                                        VkCommandBuffer *command_buffer)
{
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1,
    };
    VkResult result = device->vk.AllocateCommandBuffers(device->handle, &info, command_buffer);
    return result == VK_SUCCESS ? device->set_loader_data(device->handle, *command_buffer) : result;
}

/* Vulkan promises every plain buffer a type that is host-visible and coherent. */
static uint32_t host_memory_type(const struct device *device, uint32_t allowed)
{
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t chosen = UINT32_MAX;
    for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = device->memory.memoryTypes[i].propertyFlags;
        if (!(allowed & (1u << i)) || (flags & needed) != needed ||
            (flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD))
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return i;
        if (chosen == UINT32_MAX)
            chosen = i;
    }
    return chosen;
}

static VkResult create_shared_buffer(struct device *device, VkDeviceSize size, VkBuffer *buffer)
{
    uint32_t families[64], family_count = 0;
    uint64_t seen = 0;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        uint32_t family = device->queues[i].family;
        if (family < 64 && !(seen >> family & 1)) {
            seen |= UINT64_C(1) << family;
            families[family_count++] = family;
        }
    }
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = family_count,
        .pQueueFamilyIndices = families,
    };
    return device->vk.CreateBuffer(device->handle, &info, device->own_allocator, buffer);
}

VkResult host_buffer_create(struct device *device, VkDeviceSize size, struct host_buffer *buffer)
{
    const struct device_dispatch *vk = &device->vk;
    *buffer = (struct host_buffer){0};
    VkBuffer handle;
    VkResult result = create_shared_buffer(device, size, &handle);
    if (result != VK_SUCCESS)
        return result;
    buffer->handle = handle;

    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(device->handle, handle, &needs);
    const VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = host_memory_type(device, needs.memoryTypeBits),
    };
    VkDeviceMemory memory;
    result = vk->AllocateMemory(device->handle, &info, device->own_allocator, &memory);
    if (result == VK_SUCCESS) {
        buffer->memory = memory;
        result = vk->BindBufferMemory(device->handle, handle, memory, 0);
    }
    if (result == VK_SUCCESS)
        result = vk->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &buffer->data);
    if (result != VK_SUCCESS)
        host_buffer_destroy(device, buffer);
    return result;
}

void host_buffer_destroy(struct device *device, struct host_buffer *buffer)
{
    device->vk.DestroyBuffer(device->handle, buffer->handle, device->own_allocator);
    device->vk.FreeMemory(device->handle, buffer->memory, device->own_allocator);
    *buffer = (struct host_buffer){0};
}
