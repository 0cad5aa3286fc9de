/* SPDX-License-Identifier: MIT */
/* How many views a subpass draws: each repeats a draw's packets, and takes a query of its own. */
#pragma once

#include "core/device.h"
#include "core/hook.h"

uint8_t subpass_views(struct device *device, VkRenderPass render_pass, uint32_t subpass);
/* For a secondary command buffer that continues a pass. */
uint8_t inherited_views(struct device *device, const VkCommandBufferInheritanceInfo *info);

extern const struct hook render_pass_hooks[];
