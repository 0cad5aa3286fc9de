/* SPDX-License-Identifier: MIT */
/* The lists of hooks in this folder. */
#pragma once

#include "core/hook.h"

/* Given for every instance or device. */
extern const struct hook instance_hooks[], physical_device_hooks[], device_hooks[];
/* Given unless the layer is passive. */
extern const struct hook work_hooks[], state_hooks[], command_buffer_hooks[], name_hooks[],
    queue_hooks[];

struct device;

/* For a vkCmd* command that is in none of those lists. `next` is the next layer's function. */
PFN_vkVoidFunction untyped_hook(struct device *device, const char *name, PFN_vkVoidFunction next);

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDevice(VkPhysicalDevice physical,
                                                 const VkDeviceCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkDevice *handle);
