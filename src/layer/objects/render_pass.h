/* SPDX-License-Identifier: MIT */
/* The program's render pass objects: which attachments they draw to, and how many views each
 * subpass has. A view repeats a draw's packets, and takes a query of its own. */
#pragma once

#include "core/device.h"

/* Indices among the framebuffer's attachments. */
struct attachment_use {
    uint32_t attachment;
    uint32_t resolve; /* or VK_ATTACHMENT_UNUSED */
};

struct render_pass {
    uint8_t *views; /* for each subpass */
    uint32_t use_count;
    struct attachment_use uses[]; /* of all subpasses, each once: colour, then depth and stencil */
};

uint8_t subpass_views(struct device *device, VkRenderPass render_pass, uint32_t subpass);
/* For a secondary command buffer that continues a pass. */
uint8_t inherited_views(struct device *device, const VkCommandBufferInheritanceInfo *info);

/* After its creation. When out of memory these destroy a multiview pass, and fail. */
VkResult render_pass_add(struct device *device, VkRenderPass handle,
                         const VkAllocationCallbacks *allocator,
                         const VkRenderPassCreateInfo *info);
VkResult render_pass_add2(struct device *device, VkRenderPass handle,
                          const VkAllocationCallbacks *allocator,
                          const VkRenderPassCreateInfo2 *info);
void render_pass_remove(struct device *device, VkRenderPass render_pass);
