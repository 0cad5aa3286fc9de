/* SPDX-License-Identifier: MIT */
/* What the loader sees: negotiation and the look-up of functions. */
#include <string.h>

#include "hooks.h"
#include "process.h"
#include "registry.h"
#include "util/macros.h"

static PFN_vkVoidFunction find_hook(const struct hook *hooks, const char *name)
{
    while (hooks->name && strcmp(hooks->name, name) != 0)
        hooks++;
    return hooks->function;
}

static PFN_vkVoidFunction find_device_hook(const char *name, bool is_active)
{
    static const struct hook *const lists[] = {
        work_hooks,     state_hooks, command_buffer_hooks, render_pass_hooks,
        pipeline_hooks, name_hooks,  queue_hooks,
    };
    PFN_vkVoidFunction hook = find_hook(device_hooks, name);
    for (size_t i = 0; is_active && !hook && i < ARRAY_LENGTH(lists); i++)
        hook = find_hook(lists[i], name);
    return hook;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle,
                                                                     const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    struct device *device = device_of(handle);
    PFN_vkVoidFunction next = device->vk.GetDeviceProcAddr(handle, name);
    PFN_vkVoidFunction hook = next ? find_device_hook(name, device->backend != NULL) : NULL;
    return hook ? hook : next;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc_addr(VkInstance handle,
                                                                       const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_instance_proc_addr;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    PFN_vkVoidFunction hook = find_hook(instance_hooks, name);
    if (hook || !handle)
        return hook;

    PFN_vkVoidFunction next = instance_of(handle)->vk.GetInstanceProcAddr(handle, name);
    if (!next || !process_settings())
        return next;
    hook = find_hook(physical_device_hooks, name);
    /* The loader asks the instance for these, so their hooks also meet passive devices. */
    if (!hook && strstr(name, "DebugUtils"))
        hook = find_device_hook(name, true);
    return hook ? hook : next;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    if (pVersionStruct->loaderLayerInterfaceVersion < 2 || !registry_init())
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc_addr;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc_addr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
