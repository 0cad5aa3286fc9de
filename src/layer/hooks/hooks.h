/* SPDX-License-Identifier: MIT */
/* The lists of hooks in this folder. */
#pragma once

#include "core/hook.h"

/* Given for every instance or device. */
extern const struct hook instance_hooks[], device_hooks[];
/* Given unless the layer is passive. */
extern const struct hook physical_device_hooks[], work_hooks[], state_hooks[], name_hooks[],
    queue_hooks[];

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDevice(VkPhysicalDevice physical,
                                                 const VkDeviceCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkDevice *handle);
