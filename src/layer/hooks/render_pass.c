/* SPDX-License-Identifier: MIT */
/* The lives of render passes. */
#include "objects/render_pass.h"

#include "core/registry.h"
#include "hooks.h"
#include "objects/self_dependency.h"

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
    return render_pass_add(device, *created, allocator, multiview->subpassCount,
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
        return render_pass_add(device, *created, allocator, info->subpassCount,                    \
                               &info->pSubpasses->viewMask, sizeof(*info->pSubpasses));            \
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

const struct hook render_pass_hooks[] = {
    HOOK(CreateRenderPass),
    HOOK(CreateRenderPass2),
    HOOK(CreateRenderPass2KHR),
    HOOK(DestroyRenderPass),
    {0},
};
