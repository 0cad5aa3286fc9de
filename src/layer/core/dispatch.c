/* SPDX-License-Identifier: MIT */
#include "dispatch.h"

#include <string.h>

#define LOAD(name, function) vk->name = (__typeof__(vk->name))(function);

void instance_dispatch_init(struct instance_dispatch *vk, PFN_vkGetInstanceProcAddr next,
                            VkInstance instance)
{
    vk->GetInstanceProcAddr = next;
#define X(name) LOAD(name, next(instance, "vk" #name))
    INSTANCE_FUNCTIONS(X)
#undef X
}

struct finder {
    PFN_vkGetDeviceProcAddr by_device;
    VkDevice device;
    PFN_vkGetInstanceProcAddr by_instance;
    VkInstance instance;
};

/* VK_EXT_debug_utils is an instance extension, and older loaders give even its device functions
 * through the instance alone. */
static PFN_vkVoidFunction find(const struct finder *finder, const char *name)
{
    PFN_vkVoidFunction function = finder->by_device(finder->device, name);
    if (!function && strstr(name, "DebugUtils"))
        function = finder->by_instance(finder->instance, name);
    return function;
}

void device_dispatch_init(struct device_dispatch *vk, PFN_vkGetDeviceProcAddr next, VkDevice device,
                          const struct instance_dispatch *instance_vk, VkInstance instance)
{
    const struct finder finder = {
        .by_device = next,
        .device = device,
        .by_instance = instance_vk->GetInstanceProcAddr,
        .instance = instance,
    };
    vk->GetDeviceProcAddr = next;
#define X(name) LOAD(Cmd##name, find(&finder, "vkCmd" #name))
    TYPED_COMMANDS(X)
#undef X
#define X(name) LOAD(name, find(&finder, "vk" #name))
    DEVICE_FUNCTIONS(X)
#undef X
}
