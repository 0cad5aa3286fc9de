/* SPDX-License-Identifier: MIT */
#include "self_dependency.h"

#include <stdlib.h>

/* A copy of `items` with `added` zeroed ones after them. */
static void *extended(const void *items, uint32_t count, uint32_t added, size_t item_size)
{
    void *copy = calloc((size_t)count + added, item_size);
    return copy && count > 0 ? memcpy(copy, items, count * item_size) : copy;
}

/* The multiview structure has an offset for each dependency, or for none. */
static bool extend_view_offsets(struct chain_edit *edit, uint32_t added, int32_t **offsets)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO;
    const VkRenderPassMultiviewCreateInfo *given = chain_find(*edit->head, type);
    if (!given || given->dependencyCount == 0)
        return true;
    VkRenderPassMultiviewCreateInfo *ours = chain_edit_find(edit, type);
    *offsets = extended(given->pViewOffsets, given->dependencyCount, added, sizeof(**offsets));
    if (!ours || !*offsets)
        return false;
    ours->pViewOffsets = *offsets;
    ours->dependencyCount += added;
    return true;
}

VkResult self_dependency_create_pass(struct device *device, const VkRenderPassCreateInfo *info,
                                     const VkAllocationCallbacks *allocator, VkRenderPass *created)
{
    if (!device->added.self_dependencies)
        return device->vk.CreateRenderPass(device->handle, info, allocator, created);

    const VkRenderPassMultiviewCreateInfo *multiview =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    VkRenderPassCreateInfo ours = *info;
    struct chain_edit edit = {.head = &ours.pNext};
    int32_t *offsets = NULL;
    VkSubpassDependency *dependencies = extended(info->pDependencies, info->dependencyCount,
                                                 info->subpassCount, sizeof(*dependencies));
    if (dependencies && extend_view_offsets(&edit, info->subpassCount, &offsets)) {
        for (uint32_t i = 0; i < info->subpassCount; i++) {
            uint32_t mask = multiview && multiview->subpassCount ? multiview->pViewMasks[i] : 0;
            dependencies[ours.dependencyCount++] = (VkSubpassDependency){
                .srcSubpass = i,
                .dstSubpass = i,
                .srcStageMask = FRAMEBUFFER_STAGES,
                .dstStageMask = FRAMEBUFFER_STAGES,
                .dependencyFlags = self_dependency_flags(views_of_mask(mask)),
            };
        }
        ours.pDependencies = dependencies;
    } else {
        device->added.subpass_barriers = false;
    }
    VkResult result = device->vk.CreateRenderPass(device->handle, &ours, allocator, created);
    chain_edit_finish(&edit);
    free(offsets);
    free(dependencies);
    return result;
}

VkResult self_dependency_create_pass2(struct device *device, PFN_vkCreateRenderPass2 create,
                                      const VkRenderPassCreateInfo2 *info,
                                      const VkAllocationCallbacks *allocator, VkRenderPass *created)
{
    if (!device->added.self_dependencies)
        return create(device->handle, info, allocator, created);

    VkRenderPassCreateInfo2 ours = *info;
    VkSubpassDependency2 *dependencies = extended(info->pDependencies, info->dependencyCount,
                                                  info->subpassCount, sizeof(*dependencies));
    if (dependencies) {
        for (uint32_t i = 0; i < info->subpassCount; i++) {
            uint8_t views = views_of_mask(info->pSubpasses[i].viewMask);
            dependencies[ours.dependencyCount++] = (VkSubpassDependency2){
                .sType = VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2,
                .srcSubpass = i,
                .dstSubpass = i,
                .srcStageMask = FRAMEBUFFER_STAGES,
                .dstStageMask = FRAMEBUFFER_STAGES,
                .dependencyFlags = self_dependency_flags(views),
            };
        }
        ours.pDependencies = dependencies;
    } else {
        device->added.subpass_barriers = false;
    }
    VkResult result = create(device->handle, &ours, allocator, created);
    free(dependencies);
    return result;
}
