/* SPDX-License-Identifier: MIT */
/* Creates and destroys devices, and picks each one's back end. */
#include <errno.h>
#include <stdlib.h>

#include "capture/process.h"
#include "core/backend.h"
#include "core/registry.h"
#include "hooks.h"
#include "objects/command_buffer.h"
#include "objects/pipelines.h"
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

static void add_queue(struct device *device, const VkDeviceQueueCreateInfo *info, uint32_t index)
{
    struct queue *queue = &device->queues[device->queue_count++];
    queue->device = device;
    queue->family = info->queueFamilyIndex;
    queue->index = index;
    queue->flags = device->families[queue->family].queueFlags;
    pthread_mutex_init(&queue->lock, NULL);
    if (info->flags) {
        const VkDeviceQueueInfo2 which = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, info->flags,
                                          queue->family, index};
        device->vk.GetDeviceQueue2(device->handle, &which, &queue->handle);
    } else {
        device->vk.GetDeviceQueue(device->handle, queue->family, index, &queue->handle);
    }
    device->set_loader_data(device->handle, queue->handle);
}

static bool create_queues(struct device *device, const VkDeviceCreateInfo *info)
{
    size_t total = 0;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        total += info->pQueueCreateInfos[i].queueCount;
    device->queues = calloc(total + 1, sizeof(*device->queues));
    for (uint32_t i = 0; device->queues && i < info->queueCreateInfoCount; i++) {
        for (uint32_t index = 0; index < info->pQueueCreateInfos[i].queueCount; index++)
            add_queue(device, &info->pQueueCreateInfos[i], index);
    }
    return device->queues != NULL;
}

static void destroy_queues(struct device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        label_stack_finish(&device->queues[i].labels);
        label_stack_finish(&device->queues[i].command_labels);
        free(device->queues[i].submitted_labels.begun.items);
        object_name_set(&device->queues[i].name, NULL);
    }
    free(device->queues);
    device->queues = NULL;
    device->queue_count = 0;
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

static const struct backend *prepare_backend(struct device *device, struct device_request *request)
{
    const struct backend *backend =
        device->settings->mode == MODE_TIMING ? &timing_backend : &sqtt_backend;
    struct error error;
    while (backend && backend->device_prepare &&
           backend->device_prepare(device, request, &error) < 0) {
        request->extension_count = 0;
        backend = fall_back(device, backend, &error);
    }
    return backend;
}

/* Drops what is known of the program's objects. */
static void forget_objects(struct device *device)
{
    command_pools_destroy(device);
    handle_map_finish(&device->render_passes, free);
    pipelines_destroy(device);
}

static int start_backend(struct device *device, const VkDeviceCreateInfo *info, struct error *error)
{
    int result = -ENOMEM;
    error_set(error, result, "out of memory");
    if (create_queues(device, info) && pipelines_create(device, info) &&
        command_pools_create(device) && handle_map_init(&device->render_passes, 16))
        result = device->backend->device_init(device, error);
    if (result == 0 && !session_create(device, info)) {
        device->backend->device_finish(device);
        result = error_set(error, -ENOMEM, "out of memory");
    }
    if (result < 0) {
        forget_objects(device);
        destroy_queues(device);
    }
    return result;
}

static VkResult create_with_extensions(struct device *device, PFN_vkCreateDevice create,
                                       const struct device_request *request,
                                       const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkDeviceCreateInfo info = *request->info;
    const char **names =
        calloc(info.enabledExtensionCount + request->extension_count + 1, sizeof(*names));
    if (!names)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; i < info.enabledExtensionCount; i++)
        names[i] = info.ppEnabledExtensionNames[i];
    for (uint32_t i = 0; i < request->extension_count; i++) {
        if (!device_info_enables_extension(request->info, request->extensions[i]))
            names[info.enabledExtensionCount++] = request->extensions[i];
    }
    info.ppEnabledExtensionNames = names;
    VkResult result = create(device->physical, &info, allocator, handle);
    free(names);
    return result;
}

static void device_free(struct device *device)
{
    unprepare(device, device->backend);
    destroy_queues(device);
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

    struct device *device = calloc(1, sizeof(*device));
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct instance *instance = device->instance = instance_of(physical);
    device->physical = physical;
    device->set_loader_data = callback->u.pfnSetDeviceLoaderData;
    device->settings = process_settings();
    worker_init(&device->worker);
    VkDeviceCreateInfo edited = *info;
    struct device_request request = {.info = &edited, .chain.head = &edited.pNext};
    if (device->settings && describe_physical_device(device))
        device->backend = prepare_backend(device, &request);

    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkResult result = create_with_extensions(device, create, &request, allocator, handle);
    if (result == VK_SUCCESS) {
        device->handle = *handle;
        device_dispatch_init(&device->vk, next.pfnNextGetDeviceProcAddr, *handle, &instance->vk,
                             instance->handle);
        if (!handle_map_insert(&registry.devices, dispatch_key(*handle), device)) {
            device->vk.DestroyDevice(*handle, allocator);
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    if (result != VK_SUCCESS) {
        device_free(device);
        return result;
    }

    struct error error;
    while (device->backend && start_backend(device, info, &error) < 0) {
        unprepare(device, device->backend);
        device->backend = fall_back(device, device->backend, &error);
    }
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyDevice(VkDevice handle,
                                                     const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct device *device = handle_map_remove(&registry.devices, dispatch_key(handle));
    /* A forked child's destructors must leave the parent's capture alone. */
    if (device->backend && session_is_inherited(device->session)) {
        device->vk.DestroyDevice(handle, allocator);
        return;
    }
    if (device->backend) {
        session_destroy(device->session);
        forget_objects(device);
        device->backend->device_finish(device);
    }
    device->vk.DestroyDevice(handle, allocator);
    device_free(device);
}

const struct hook device_hooks[] = {HOOK(DestroyDevice), {0}};
