/* SPDX-License-Identifier: MIT */
/* VK_EXT_frame_boundary, which the manifest advertises on every device, also where the layer is
 * passive. Unless something below implements it too, its name and structures stop here. */
#pragma once

#include "core/device.h"

/* Calls `next` without the extension's features, and reports them as supported. */
void frame_boundary_get_features(PFN_vkGetPhysicalDeviceFeatures2 next, VkPhysicalDevice physical,
                                 VkPhysicalDeviceFeatures2 *features);

/* Whether the program enables the extension, and nothing below the layer knows it. */
bool frame_boundary_ends_here(const struct device *device, const VkDeviceCreateInfo *info);

/* Replaces the queue functions in device->vk with ones that take the structure out first. */
void frame_boundary_filter_queues(struct device *device);
/* The replacement of that name, or NULL. */
PFN_vkVoidFunction frame_boundary_find_filter(const struct device *device, const char *name);
