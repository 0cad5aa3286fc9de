/* SPDX-License-Identifier: MIT */
/* Each file that hooks Vulkan functions lists them for the loader's look-ups. */
#pragma once

#include "vulkan.h"

struct hook {
    const char *name; /* NULL ends a list */
    PFN_vkVoidFunction function;
};

/* clang-format off */
#define HOOK(name) {"vk" #name, (PFN_vkVoidFunction)hook_##name}
/* clang-format on */

/* Given for every instance or device. */
extern const struct hook instance_hooks[], device_hooks[];
/* Given unless the layer is passive. */
extern const struct hook physical_device_hooks[], work_hooks[], state_hooks[],
    command_buffer_hooks[], render_pass_hooks[], pipeline_hooks[], name_hooks[], queue_hooks[];

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDevice(VkPhysicalDevice physical,
                                                 const VkDeviceCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkDevice *handle);
