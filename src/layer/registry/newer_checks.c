/* SPDX-License-Identifier: MIT */
/* core/vulkan.h declares by hand what the oldest registry lacks. A build with newer headers checks
 * those declarations against the real ones. */
#include <stddef.h>

#include "core/vulkan.h"

#define SAME(ours, real) _Static_assert((size_t)(ours) == (size_t)(real), #ours " is " #real)
#define SAME_OFFSET(ours, real, member) SAME(offsetof(ours, member), offsetof(real, member))

#ifdef VK_EXT_frame_boundary
SAME(STRUCTURE_TYPE_FRAME_BOUNDARY_FEATURES,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT);
SAME(STRUCTURE_TYPE_FRAME_BOUNDARY, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
SAME(FRAME_BOUNDARY_FRAME_END, VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT);
SAME(sizeof(struct frame_boundary_features), sizeof(VkPhysicalDeviceFrameBoundaryFeaturesEXT));
SAME_OFFSET(struct frame_boundary, VkFrameBoundaryEXT, flags);
#endif

#ifdef VK_VERSION_1_4
SAME(STRUCTURE_TYPE_LOCAL_READ_FEATURES,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_LOCAL_READ_FEATURES);
SAME(STRUCTURE_TYPE_VULKAN_1_4_FEATURES, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES);
SAME(sizeof(struct vulkan_1_4_features), sizeof(VkPhysicalDeviceVulkan14Features));
SAME_OFFSET(struct vulkan_1_4_features, VkPhysicalDeviceVulkan14Features,
            dynamicRenderingLocalRead);
#endif

#ifdef VK_KHR_maintenance7
SAME(RENDERING_CONTENTS_INLINE, VK_RENDERING_CONTENTS_INLINE_BIT_KHR);
#endif

#ifdef VK_KHR_device_address_commands
SAME_OFFSET(struct draw_indirect_info, VkDrawIndirect2InfoKHR, drawCount);
#endif
