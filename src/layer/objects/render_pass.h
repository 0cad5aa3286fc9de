/* SPDX-License-Identifier: MIT */
/* How many views a subpass draws: each repeats a draw's packets, and takes a query of its own. */
#pragma once

#include "core/device.h"

uint8_t subpass_views(struct device *device, VkRenderPass render_pass, uint32_t subpass);
/* For a secondary command buffer that continues a pass. */
uint8_t inherited_views(struct device *device, const VkCommandBufferInheritanceInfo *info);

/* After its creation. `masks` has a view mask for each subpass, `stride` bytes apart. When out of
 * memory it destroys the pass. */
VkResult render_pass_add(struct device *device, VkRenderPass render_pass,
                         const VkAllocationCallbacks *allocator, uint32_t count,
                         const uint32_t *masks, size_t stride);
void render_pass_remove(struct device *device, VkRenderPass render_pass);
