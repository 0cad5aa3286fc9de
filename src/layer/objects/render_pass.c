/* SPDX-License-Identifier: MIT */
#include "render_pass.h"

#include <stdlib.h>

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
VkResult render_pass_add(struct device *device, VkRenderPass render_pass,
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

void render_pass_remove(struct device *device, VkRenderPass render_pass)
{
    free(handle_map_remove(&device->render_passes, HANDLE_KEY(render_pass)));
}
