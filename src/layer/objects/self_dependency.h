/* SPDX-License-Identifier: MIT */
/* Vulkan allows a barrier inside a render pass object only where the subpass depends on itself.
 * If `device->added.self_dependencies` is set, every subpass of every pass gets such a dependency.
 * Passes that were compatible so stay compatible. */
#pragma once

#include "core/device.h"

/* Inside a pass a barrier may name only these stages. */
#define FRAMEBUFFER_STAGES                                                                         \
    (VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT |          \
     VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT)

static inline VkDependencyFlags self_dependency_flags(uint8_t views)
{
    return VK_DEPENDENCY_BY_REGION_BIT | (views > 1 ? VK_DEPENDENCY_VIEW_LOCAL_BIT : 0u);
}

/* These call down, with or without the dependencies. */
VkResult self_dependency_create_pass(struct device *device, const VkRenderPassCreateInfo *info,
                                     const VkAllocationCallbacks *allocator, VkRenderPass *created);
VkResult self_dependency_create_pass2(struct device *device, PFN_vkCreateRenderPass2 create,
                                      const VkRenderPassCreateInfo2 *info,
                                      const VkAllocationCallbacks *allocator,
                                      VkRenderPass *created);
