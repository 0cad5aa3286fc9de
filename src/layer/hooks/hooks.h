/* SPDX-License-Identifier: MIT */
/* Each file here lists the Vulkan functions that it hooks, for the loader's look-ups. */
#pragma once

#include "core/vulkan.h"

struct hook {
    const char *name; /* NULL ends a list */
    PFN_vkVoidFunction function;
    bool is_tabled;     /* struct device_dispatch has the next layer's function, */
    size_t next_offset; /* here */
};

/* clang-format off */
#define HOOK(command) {.name = "vk" #command, .function = (PFN_vkVoidFunction)hook_##command}
#define TABLED_HOOK(command) \
    {.name = "vk" #command, .function = (PFN_vkVoidFunction)hook_##command, .is_tabled = true, \
     .next_offset = offsetof(struct device_dispatch, command)}
/* clang-format on */

/* Given for every instance or device. */
extern const struct hook instance_hooks[], physical_device_hooks[], device_hooks[];
/* Given unless the layer is passive. */
extern const struct hook work_hooks[], state_hooks[], command_buffer_hooks[], render_pass_hooks[],
    pipeline_hooks[], name_hooks[], queue_hooks[], timed_call_hooks[];

struct device;

/* For a vkCmd* command that is in none of those lists. `next` is the next layer's function. */
PFN_vkVoidFunction untyped_hook(struct device *device, const char *name, PFN_vkVoidFunction next);

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDevice(VkPhysicalDevice physical,
                                                 const VkDeviceCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkDevice *handle);
