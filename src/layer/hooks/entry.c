/* SPDX-License-Identifier: MIT */
/* What the loader sees: negotiation and the look-up of functions. */
#include <string.h>
#include <xxhash.h>

#include "capture/process.h"
#include "core/registry.h"
#include "frame_boundary.h"
#include "hooks.h"
#include "util/macros.h"

static PFN_vkVoidFunction find_hook(const struct hook *hooks, const char *name)
{
    while (hooks->name && strcmp(hooks->name, name) != 0)
        hooks++;
    return hooks->function;
}

/* The hooks of a device with a back end. The loader asks for hundreds, so names are hashed. */
static struct handle_map active_hooks;
static bool is_ready;

static uint64_t hash_name(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

static void prepare(void)
{
    static const struct hook *const lists[] = {
        work_hooks,     state_hooks, command_buffer_hooks, render_pass_hooks,
        pipeline_hooks, name_hooks,  queue_hooks,          timed_call_hooks,
    };
    is_ready = registry_init() && handle_map_init(&active_hooks, 1024);
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
        for (const struct hook *hook = lists[i]; is_ready && hook->name; hook++)
            is_ready = handle_map_insert(&active_hooks, hash_name(hook->name), (void *)hook);
    }
}

static const struct hook *find_active_hook(const char *name)
{
    return handle_map_get(&active_hooks, hash_name(name));
}

/* The table saves start-up time: a driver's own look-up is slow. */
static PFN_vkVoidFunction find_next(const struct device *device, const struct hook *hook,
                                    const char *name)
{
    if (!hook || !hook->is_tabled)
        return device->vk.GetDeviceProcAddr(device->handle, name);
    PFN_vkVoidFunction next;
    memcpy(&next, (const char *)&device->vk + hook->next_offset, sizeof(next));
    return next;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle,
                                                                     const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    struct device *device = device_of(handle);
    const struct hook *active = device->backend ? find_active_hook(name) : NULL;
    PFN_vkVoidFunction next = find_next(device, active, name);
    if (!next || added_extensions_bring(&device->added.extensions, name))
        return NULL;
    if (active)
        return active->function;
    if (device->backend && strncmp(name, "vkCmd", strlen("vkCmd")) == 0)
        return untyped_hook(device, name, next);
    PFN_vkVoidFunction hook = find_hook(device_hooks, name);
    if (!hook)
        hook = frame_boundary_find_filter(device, name);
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
    if (!next)
        return next;
    hook = find_hook(physical_device_hooks, name);
    /* The loader asks the instance for these, so their hooks also meet passive devices. */
    const struct hook *active =
        process_settings() && strstr(name, "DebugUtils") ? find_active_hook(name) : NULL;
    return hook ? hook : active ? active->function : next;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    if (pVersionStruct->loaderLayerInterfaceVersion < 2 || !is_ready)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc_addr;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc_addr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
