/* SPDX-License-Identifier: MIT */
/* Creates and destroys devices, and picks each one's back end. */
#include <errno.h>
#include <stdlib.h>

#include "capture/process.h"
#include "core/backend.h"
#include "core/own_allocator.h"
#include "core/registry.h"
#include "frame_boundary.h"
#include "hooks.h"
#include "objects/command_buffer.h"
#include "objects/targets.h"
#include "pipelines/pipelines.h"
#include "session/session.h"
#include "settings/settings.h"

static VkLayerDeviceCreateInfo *find_loader_info(const VkDeviceCreateInfo *info,
                                                 VkLayerFunction function)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *found = (void *)chain_find(info->pNext, type);
    while (found && found->function != function)
        found = (void *)chain_find(found->pNext, type);
    return found;
}

static bool describe_physical_device(struct device *device)
{
    const struct instance_dispatch *vk = &device->instance->vk;
    vk->GetPhysicalDeviceProperties(device->physical, &device->properties);
    vk->GetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
    vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count, NULL);
    device->families = calloc(device->family_count, sizeof(*device->families));
    if (!device->families)
        return false;
    vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count,
                                               device->families);
    return true;
}

static void unprepare(struct device *device, const struct backend *backend)
{
    if (backend && backend->device_unprepare)
        backend->device_unprepare(device);
}

/* Says why `backend` cannot serve, and gives the one to try next, if any. */
static const struct backend *fall_back(const struct device *device, const struct backend *backend,
                                       const struct error *error)
{
    const char *gpu = device->properties.deviceName;
    if (backend == &sqtt_backend && device->settings->mode == MODE_AUTO) {
        message_once("timing draws on %s, since it gives no thread trace: %s", gpu, error->text);
        return &timing_backend;
    }
    message_once("no %s on %s: %s", backend == &sqtt_backend ? "thread trace" : "timing", gpu,
                 error->text);
    return NULL;
}

static bool prepare(struct device *device, const struct backend *backend,
                    struct device_request *request, struct error *error)
{
    uint32_t extension_count = request->extension_count;
    if (!backend->device_prepare || backend->device_prepare(device, request, error) == 0)
        return true;
    request->extension_count = extension_count;
    return false;
}

static const struct backend *prepare_backend(struct device *device, struct device_request *request)
{
    const struct backend *backend =
        device->settings->mode == MODE_TIMING ? &timing_backend : &sqtt_backend;
    struct error error;
    while (backend && !prepare(device, backend, request, &error))
        backend = fall_back(device, backend, &error);
    return backend;
}

/* Some reasons against a thread trace show only once the device exists, when it is too late to ask
 * for what timing needs. So in --mode auto both back ends are prepared. */
struct spare_backend {
    bool is_prepared;
    struct error error;
};

static void prepare_spare(struct device *device, struct device_request *request,
                          struct spare_backend *spare)
{
    spare->is_prepared = device->backend == &sqtt_backend && device->settings->mode == MODE_AUTO &&
                         prepare(device, &timing_backend, request, &spare->error);
}

/* Drops what is known of the program's objects. */
static void forget_objects(struct device *device)
{
    command_pools_destroy(device);
    handle_map_finish(&device->render_passes, free);
    targets_destroy(device);
    pipelines_destroy(device);
}

static int start_backend(struct device *device, const VkDeviceCreateInfo *info, struct error *error)
{
    const char *frame_label = device->settings->frame_label;
    device->frame_label_length = frame_label ? strlen(frame_label) : SIZE_MAX;
    int result = -ENOMEM;
    error_set(error, result, "out of memory");
    if (queues_create(device, info) && pipelines_create(device, info) &&
        command_pools_create(device) && targets_create(device) &&
        handle_map_init(&device->render_passes, 16))
        result = device->backend->device_init(device, error);
    if (result == 0 && !session_create(device, info)) {
        device->backend->device_finish(device);
        result = error_set(error, -ENOMEM, "out of memory");
    }
    if (result < 0) {
        forget_objects(device);
        queues_destroy(device);
    }
    return result;
}

static void start_some_backend(struct device *device, const VkDeviceCreateInfo *info,
                               struct spare_backend *spare)
{
    struct error error;
    while (device->backend && start_backend(device, info, &error) < 0) {
        unprepare(device, device->backend);
        device->backend = fall_back(device, device->backend, &error);
        if (device->backend && !spare->is_prepared)
            device->backend = fall_back(device, device->backend, &spare->error);
        spare->is_prepared = false;
    }
}

static VkResult create_with_extensions(struct device *device, PFN_vkCreateDevice create,
                                       const struct device_request *request, bool drops_boundary,
                                       const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkDeviceCreateInfo info = *request->info;
    const char **names =
        calloc(info.enabledExtensionCount + request->extension_count + 1, sizeof(*names));
    if (!names)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    info.ppEnabledExtensionNames = names;
    info.enabledExtensionCount = 0;
    for (uint32_t i = 0; i < request->info->enabledExtensionCount; i++) {
        const char *name = request->info->ppEnabledExtensionNames[i];
        if (!drops_boundary || strcmp(name, FRAME_BOUNDARY_EXTENSION) != 0)
            names[info.enabledExtensionCount++] = name;
    }
    for (uint32_t i = 0; i < request->extension_count; i++) {
        if (!device_info_enables_extension(&info, request->extensions[i])) {
            names[info.enabledExtensionCount++] = request->extensions[i];
            added_extensions_add(&device->added.extensions, request->extensions[i]);
        }
    }
    VkResult result = create(device->physical, &info, allocator, handle);
    free(names);
    return result;
}

static void device_free(struct device *device)
{
    unprepare(device, device->backend);
    queues_destroy(device);
    cpu_log_finish(&device->cpu_log);
    recycler_empty(&device->recycler);
    free(device->families);
    free(device);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDevice(VkPhysicalDevice physical,
                                                 const VkDeviceCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkDevice *handle)
{
    VkLayerDeviceCreateInfo *link = find_loader_info(info, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *callback = find_loader_info(info, VK_LOADER_DATA_CALLBACK);
    if (!link || !callback)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerDeviceLink next = *link->u.pLayerInfo;
    link->u.pLayerInfo = next.pNext;

    struct device *device = aligned_alloc(_Alignof(struct device), sizeof(*device));
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    memset(device, 0, sizeof(*device));
    struct instance *instance = device->instance = instance_of(physical);
    device->physical = physical;
    device->set_loader_data = callback->u.pfnSetDeviceLoaderData;
    device->settings = process_settings();
    worker_init(&device->worker);
    recycler_init(&device->recycler);
    if (allocator || instance->has_allocator)
        device->own_allocator = &own_allocator;

    VkDeviceCreateInfo edited = *info;
    struct device_request request = {.info = &edited, .chain.head = &edited.pNext};
    struct spare_backend spare = {0};
    /* A device without queues only compiles pipelines, and may not even create a buffer. */
    if (device->settings && info->queueCreateInfoCount > 0 && describe_physical_device(device)) {
        device->backend = prepare_backend(device, &request);
        prepare_spare(device, &request, &spare);
        if (device->backend)
            pipelines_prepare(device, &request);
    }
    bool drops_boundary = frame_boundary_ends_here(device, info);
    if (drops_boundary)
        chain_edit_remove(&request.chain, STRUCTURE_TYPE_FRAME_BOUNDARY_FEATURES);

    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkResult result =
        create_with_extensions(device, create, &request, drops_boundary, allocator, handle);
    chain_edit_finish(&request.chain);
    if (result == VK_SUCCESS) {
        device->handle = *handle;
        device_dispatch_init(&device->vk, next.pfnNextGetDeviceProcAddr, *handle, &instance->vk,
                             instance->handle);
        if (drops_boundary)
            frame_boundary_filter_queues(device);
        if (!handle_map_insert(&registry.devices, dispatch_key(*handle), device)) {
            device->vk.DestroyDevice(*handle, allocator);
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    if (result == VK_SUCCESS)
        start_some_backend(device, info, &spare);
    if (spare.is_prepared)
        unprepare(device, &timing_backend);
    if (result != VK_SUCCESS)
        device_free(device);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyDevice(VkDevice handle,
                                                     const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct device *device = device_of(handle);
    /* A forked child's destructors must leave the parent's capture alone. */
    bool is_inherited = device->backend && session_is_inherited(device->session);
    if (device->backend && !is_inherited && !session_destroy(device->session))
        return; /* A blocked thread may still use the device, so it is not destroyed. */
    handle_map_remove(&registry.devices, dispatch_key(handle));
    if (is_inherited) {
        device->vk.DestroyDevice(handle, allocator);
        return;
    }
    if (device->backend) {
        forget_objects(device);
        device->backend->device_finish(device);
    }
    device->vk.DestroyDevice(handle, allocator);
    device_free(device);
}

const struct hook device_hooks[] = {HOOK(DestroyDevice), {0}};
