/* SPDX-License-Identifier: MIT */
#include "render_pass.h"

#include <stdlib.h>

#include "core/registry.h"
#include "self_dependency.h"

/* The device's map holds, for a multiview pass only, an array of each subpass's views. */
uint8_t subpass_views(struct device *device, VkRenderPass render_pass, uint32_t subpass)
{
    if (!device->has_multiview_passes)
        return 1;
    const uint8_t *views = handle_map_get(&device->render_passes, HANDLE_KEY(render_pass));
    return views ? views[subpass] : 1;
}

uint8_t inherited_views(struct device *device, const VkCommandBufferInheritanceInfo *info)
{
    if (info->renderPass)
        return subpass_views(device, info->renderPass, info->subpass);
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return views_of_mask(rendering ? rendering->viewMask : 0);
}

/* Without the count a probe would write other queries, so a lack of memory fails the creation. */
static VkResult remember_views(struct device *device, VkRenderPass render_pass,
                               const VkAllocationCallbacks *allocator, uint32_t count,
                               const uint32_t *masks, size_t stride)
{
    if (count == 0 || masks[0] == 0)
        return VK_SUCCESS;
    device->has_multiview_passes = true;
    uint8_t *views = malloc(count);
    for (uint32_t i = 0; views && i < count; i++)
        views[i] = views_of_mask(masks[i * (stride / sizeof(*masks))]);
    if (views && handle_map_insert(&device->render_passes, HANDLE_KEY(render_pass), views))
        return VK_SUCCESS;
    free(views);
    device->vk.DestroyRenderPass(device->handle, render_pass, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass(VkDevice handle,
                                                            const VkRenderPassCreateInfo *info,
                                                            const VkAllocationCallbacks *allocator,
                                                            VkRenderPass *created)
{
    struct device *device = device_of(handle);
    VkResult result = self_dependency_create_pass(device, info, allocator, created);
    const VkRenderPassMultiviewCreateInfo *multiview =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    if (result != VK_SUCCESS || !multiview)
        return result;
    return remember_views(device, *created, allocator, multiview->subpassCount,
                          multiview->pViewMasks, sizeof(uint32_t));
}

#define CREATE_RENDER_PASS_2(name)                                                                 \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_##name(                                             \
        VkDevice handle, const VkRenderPassCreateInfo2 *info,                                      \
        const VkAllocationCallbacks *allocator, VkRenderPass *created)                             \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        VkResult result =                                                                          \
            self_dependency_create_pass2(device, device->vk.name, info, allocator, created);       \
        if (result != VK_SUCCESS)                                                                  \
            return result;                                                                         \
        return remember_views(device, *created, allocator, info->subpassCount,                     \
                              &info->pSubpasses->viewMask, sizeof(*info->pSubpasses));             \
    }
CREATE_RENDER_PASS_2(CreateRenderPass2)
CREATE_RENDER_PASS_2(CreateRenderPass2KHR)

static VKAPI_ATTR void VKAPI_CALL hook_DestroyRenderPass(VkDevice handle, VkRenderPass destroyed,
                                                         const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    free(handle_map_remove(&device->render_passes, HANDLE_KEY(destroyed)));
    device->vk.DestroyRenderPass(handle, destroyed, allocator);
}

const struct hook render_pass_hooks[] = {
    HOOK(CreateRenderPass),
    HOOK(CreateRenderPass2),
    HOOK(CreateRenderPass2KHR),
    HOOK(DestroyRenderPass),
    {0},
};
