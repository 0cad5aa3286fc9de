/* SPDX-License-Identifier: MIT */
#include "render_pass.h"

#include <stdlib.h>

uint8_t subpass_views(struct device *device, VkRenderPass render_pass, uint32_t subpass)
{
    if (!device->has_multiview_passes)
        return 1;
    const struct render_pass *pass =
        handle_map_get(&device->render_passes, HANDLE_KEY(render_pass));
    return pass ? pass->views[subpass] : 1;
}

uint8_t inherited_views(struct device *device, const VkCommandBufferInheritanceInfo *info)
{
    if (info->renderPass)
        return subpass_views(device, info->renderPass, info->subpass);
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return views_of_mask(rendering ? rendering->viewMask : 0);
}

static struct render_pass *allocate(uint32_t attachment_count, uint32_t subpass_count)
{
    struct render_pass *pass =
        malloc(sizeof(*pass) + attachment_count * sizeof(*pass->uses) + subpass_count);
    if (pass)
        *pass = (struct render_pass){.views = (uint8_t *)(pass->uses + attachment_count)};
    return pass;
}

static void add_use(struct render_pass *pass, uint32_t attachment_count, uint32_t attachment,
                    uint32_t resolve)
{
    if (attachment >= attachment_count)
        return;
    struct attachment_use *use = pass->uses;
    while (use < pass->uses + pass->use_count && use->attachment != attachment)
        use++;
    bool is_new = use == pass->uses + pass->use_count;
    if (is_new || resolve != VK_ATTACHMENT_UNUSED)
        *use = (struct attachment_use){.attachment = attachment, .resolve = resolve};
    pass->use_count += is_new;
}

/* Both versions of the create info have these members, in structures of different types. */
#define ADD_USES(pass, info, Subpass)                                                              \
    do {                                                                                           \
        for (uint32_t s = 0; s < (info)->subpassCount; s++) {                                      \
            const Subpass *subpass = &(info)->pSubpasses[s];                                       \
            for (uint32_t c = 0; c < subpass->colorAttachmentCount; c++)                           \
                add_use(pass, (info)->attachmentCount, subpass->pColorAttachments[c].attachment,   \
                        subpass->pResolveAttachments ? subpass->pResolveAttachments[c].attachment  \
                                                     : VK_ATTACHMENT_UNUSED);                      \
        }                                                                                          \
        for (uint32_t s = 0; s < (info)->subpassCount; s++) {                                      \
            const Subpass *subpass = &(info)->pSubpasses[s];                                       \
            if (subpass->pDepthStencilAttachment)                                                  \
                add_use(pass, (info)->attachmentCount,                                             \
                        subpass->pDepthStencilAttachment->attachment, VK_ATTACHMENT_UNUSED);       \
        }                                                                                          \
    } while (0)

/* Without its count of views a probe would write other queries, so a lack of memory fails the
 * creation of a multiview pass. Any other pass then only goes undescribed. */
static VkResult insert(struct device *device, VkRenderPass handle,
                       const VkAllocationCallbacks *allocator, struct render_pass *pass,
                       bool is_multiview)
{
    if (is_multiview)
        device->has_multiview_passes = true;
    if (pass && handle_map_insert(&device->render_passes, HANDLE_KEY(handle), pass))
        return VK_SUCCESS;
    free(pass);
    if (!is_multiview)
        return VK_SUCCESS;
    device->vk.DestroyRenderPass(device->handle, handle, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult render_pass_add(struct device *device, VkRenderPass handle,
                         const VkAllocationCallbacks *allocator, const VkRenderPassCreateInfo *info)
{
    const VkRenderPassMultiviewCreateInfo *multiview =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    const uint32_t *masks = multiview && multiview->subpassCount ? multiview->pViewMasks : NULL;
    struct render_pass *pass = allocate(info->attachmentCount, info->subpassCount);
    if (pass) {
        ADD_USES(pass, info, VkSubpassDescription);
        for (uint32_t i = 0; i < info->subpassCount; i++)
            pass->views[i] = views_of_mask(masks ? masks[i] : 0);
    }
    return insert(device, handle, allocator, pass, masks && masks[0]);
}

VkResult render_pass_add2(struct device *device, VkRenderPass handle,
                          const VkAllocationCallbacks *allocator,
                          const VkRenderPassCreateInfo2 *info)
{
    struct render_pass *pass = allocate(info->attachmentCount, info->subpassCount);
    if (pass) {
        ADD_USES(pass, info, VkSubpassDescription2);
        for (uint32_t i = 0; i < info->subpassCount; i++)
            pass->views[i] = views_of_mask(info->pSubpasses[i].viewMask);
    }
    return insert(device, handle, allocator, pass, info->pSubpasses[0].viewMask);
}

void render_pass_remove(struct device *device, VkRenderPass render_pass)
{
    free(handle_map_remove(&device->render_passes, HANDLE_KEY(render_pass)));
}
