/* SPDX-License-Identifier: MIT */
/* The lives of command pools and command buffers. A forked child that frees them keeps the layer's
 * part, because giving back its queries would reset the parent's. */
#include "objects/command_buffer.h"

#include "hooks.h"
#include "session/session.h"

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateCommandPool(VkDevice handle,
                                                             const VkCommandPoolCreateInfo *info,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkCommandPool *pool)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.CreateCommandPool(handle, info, allocator, pool);
    if (result == VK_SUCCESS)
        command_pool_add(device, *pool, info);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyCommandPool(VkDevice handle, VkCommandPool pool,
                                                          const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    if (!session_is_inherited(device->session))
        command_pool_remove(device, pool);
    device->vk.DestroyCommandPool(handle, pool, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_ResetCommandPool(VkDevice handle, VkCommandPool pool,
                                                            VkCommandPoolResetFlags flags)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.ResetCommandPool(handle, pool, flags);
    command_pool_reset(device, pool);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_AllocateCommandBuffers(
    VkDevice handle, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.AllocateCommandBuffers(handle, info, handles);
    if (result == VK_SUCCESS)
        command_buffers_add(device, info, handles);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool,
                                                          uint32_t count,
                                                          const VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    bool is_inherited = session_is_inherited(device->session);
    for (uint32_t i = 0; !is_inherited && i < count; i++) {
        struct command_buffer *buffer = command_buffer_of(handles[i]);
        if (buffer)
            command_buffer_remove(buffer);
    }
    device->vk.FreeCommandBuffers(handle, pool, count, handles);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_BeginCommandBuffer(VkCommandBuffer handle,
                                                              const VkCommandBufferBeginInfo *info)
{
    VkResult result = device_of(handle)->vk.BeginCommandBuffer(handle, info);
    struct command_buffer *buffer = command_buffer_of(handle);
    if (buffer && result == VK_SUCCESS)
        command_buffer_begin(buffer, info);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_EndCommandBuffer(VkCommandBuffer handle)
{
    struct command_buffer *buffer = command_buffer_of(handle);
    if (buffer)
        command_buffer_end(buffer);
    return device_of(handle)->vk.EndCommandBuffer(handle);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_ResetCommandBuffer(VkCommandBuffer handle,
                                                              VkCommandBufferResetFlags flags)
{
    VkResult result = device_of(handle)->vk.ResetCommandBuffer(handle, flags);
    struct command_buffer *buffer = command_buffer_of(handle);
    if (buffer)
        command_buffer_reset(buffer, flags);
    return result;
}

const struct hook command_buffer_hooks[] = {
    TABLED_HOOK(CreateCommandPool),
    TABLED_HOOK(DestroyCommandPool),
    TABLED_HOOK(ResetCommandPool),
    TABLED_HOOK(AllocateCommandBuffers),
    TABLED_HOOK(FreeCommandBuffers),
    TABLED_HOOK(BeginCommandBuffer),
    TABLED_HOOK(EndCommandBuffer),
    TABLED_HOOK(ResetCommandBuffer),
    {0},
};
