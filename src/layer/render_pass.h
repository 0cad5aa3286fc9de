/* SPDX-License-Identifier: MIT */
/* How many views a subpass draws: each repeats a draw's packets, and takes a query of its own. */
#pragma once

#include "device.h"

static inline uint8_t views_of_mask(uint32_t view_mask)
{
    return view_mask ? (uint8_t)__builtin_popcount(view_mask) : 1;
}

uint8_t subpass_views(struct device *device, VkRenderPass render_pass, uint32_t subpass);
/* For a secondary command buffer that continues a pass. */
uint8_t inherited_views(struct device *device, const VkCommandBufferInheritanceInfo *info);
