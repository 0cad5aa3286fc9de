/* SPDX-License-Identifier: MIT */
/* The lives of render passes, of what they draw to, and of queries that count their work. */
#include "objects/render_pass.h"

#include "core/registry.h"
#include "hooks.h"
#include "objects/self_dependency.h"
#include "objects/targets.h"

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass(VkDevice handle,
                                                            const VkRenderPassCreateInfo *info,
                                                            const VkAllocationCallbacks *allocator,
                                                            VkRenderPass *created)
{
    struct device *device = device_of(handle);
    VkResult result = self_dependency_create_pass(device, info, allocator, created);
    return result == VK_SUCCESS ? render_pass_add(device, *created, allocator, info) : result;
}

#define CREATE_RENDER_PASS_2(name)                                                                 \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_##name(                                             \
        VkDevice handle, const VkRenderPassCreateInfo2 *info,                                      \
        const VkAllocationCallbacks *allocator, VkRenderPass *created)                             \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        VkResult result =                                                                          \
            self_dependency_create_pass2(device, device->vk.name, info, allocator, created);       \
        return result == VK_SUCCESS ? render_pass_add2(device, *created, allocator, info)          \
                                    : result;                                                      \
    }
CREATE_RENDER_PASS_2(CreateRenderPass2)
CREATE_RENDER_PASS_2(CreateRenderPass2KHR)

static VKAPI_ATTR void VKAPI_CALL hook_DestroyRenderPass(VkDevice handle, VkRenderPass destroyed,
                                                         const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    render_pass_remove(device, destroyed);
    device->vk.DestroyRenderPass(handle, destroyed, allocator);
}

#define TARGET_HOOKS(Type, add, remove)                                                            \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_Create##Type(                                       \
        VkDevice handle, const Vk##Type##CreateInfo *info, const VkAllocationCallbacks *allocator, \
        Vk##Type *created)                                                                         \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        VkResult result = device->vk.Create##Type(handle, info, allocator, created);               \
        if (result == VK_SUCCESS)                                                                  \
            add(device, *created, info);                                                           \
        return result;                                                                             \
    }                                                                                              \
    static VKAPI_ATTR void VKAPI_CALL hook_Destroy##Type(VkDevice handle, Vk##Type destroyed,      \
                                                         const VkAllocationCallbacks *allocator)   \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        remove(device, destroyed);                                                                 \
        device->vk.Destroy##Type(handle, destroyed, allocator);                                    \
    }
TARGET_HOOKS(Image, targets_add_image, targets_remove_image)
TARGET_HOOKS(ImageView, targets_add_view, targets_remove_view)
TARGET_HOOKS(Framebuffer, targets_add_framebuffer, targets_remove_framebuffer)

static VKAPI_ATTR VkResult VKAPI_CALL hook_GetSwapchainImagesKHR(VkDevice handle,
                                                                 VkSwapchainKHR swapchain,
                                                                 uint32_t *count, VkImage *images)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.GetSwapchainImagesKHR(handle, swapchain, count, images);
    if (result >= VK_SUCCESS && images)
        targets_add_swapchain_images(device, swapchain, *count, images);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateQueryPool(VkDevice handle,
                                                           const VkQueryPoolCreateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkQueryPool *created)
{
    struct device *device = device_of(handle);
    if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        device->has_statistics_pools = true;
    return device->vk.CreateQueryPool(handle, info, allocator, created);
}

const struct hook render_pass_hooks[] = {
    TABLED_HOOK(CreateRenderPass),
    TABLED_HOOK(CreateRenderPass2),
    TABLED_HOOK(CreateRenderPass2KHR),
    TABLED_HOOK(DestroyRenderPass),
    TABLED_HOOK(CreateImage),
    TABLED_HOOK(DestroyImage),
    TABLED_HOOK(CreateImageView),
    TABLED_HOOK(DestroyImageView),
    TABLED_HOOK(CreateFramebuffer),
    TABLED_HOOK(DestroyFramebuffer),
    TABLED_HOOK(GetSwapchainImagesKHR),
    TABLED_HOOK(CreateQueryPool),
    {0},
};
