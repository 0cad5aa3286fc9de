/* SPDX-License-Identifier: MIT */
#include "frame_boundary.h"

#include <stdlib.h>

#include "core/registry.h"

void frame_boundary_get_features(PFN_vkGetPhysicalDeviceFeatures2 next, VkPhysicalDevice physical,
                                 VkPhysicalDeviceFeatures2 *features)
{
    VkBaseOutStructure *before = (VkBaseOutStructure *)features;
    while (before->pNext && before->pNext->sType != STRUCTURE_TYPE_FRAME_BOUNDARY_FEATURES)
        before = before->pNext;
    VkBaseOutStructure *ours = before->pNext;
    if (ours)
        before->pNext = ours->pNext;
    next(physical, features);
    if (ours) {
        before->pNext = ours;
        ((struct frame_boundary_features *)ours)->frameBoundary = VK_TRUE;
    }
}

bool frame_boundary_ends_here(const struct device *device, const VkDeviceCreateInfo *info)
{
    if (!device_info_enables_extension(info, FRAME_BOUNDARY_EXTENSION))
        return false;
    const struct instance *instance = device->instance;
    PFN_vkGetPhysicalDeviceFeatures2 get_features =
        instance->api_version >= VK_API_VERSION_1_1 ? instance->vk.GetPhysicalDeviceFeatures2
                                                    : instance->vk.GetPhysicalDeviceFeatures2KHR;
    if (!get_features || !device_supports_extension(device, FRAME_BOUNDARY_EXTENSION))
        return true;

    /* The list proves nothing: the loader adds to it what our own manifest advertises. */
    struct frame_boundary_features below = {.sType = STRUCTURE_TYPE_FRAME_BOUNDARY_FEATURES};
    get_features(device->physical,
                 &(VkPhysicalDeviceFeatures2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                              .pNext = &below});
    return !below.frameBoundary;
}

/* An array of structures that each begin with sType and pNext, without frame boundaries. */
struct filtered {
    const void *items; /* the program's own if they have none, or memory ran out */
    void *copy;
    struct chain_edit edit;
};

static struct filtered filter(const void *items, uint32_t count, size_t size)
{
    struct filtered result = {.items = items};
    for (uint32_t i = 0; i < count; i++) {
        if (!chain_find((const char *)items + i * size, STRUCTURE_TYPE_FRAME_BOUNDARY))
            continue;
        if (!result.copy) {
            result.copy = reallocarray(NULL, count, size);
            if (!result.copy)
                break;
            result.items = memcpy(result.copy, items, count * size);
        }
        VkSubmitInfo *any = (void *)((char *)result.copy + i * size);
        result.edit.head = &any->pNext;
        chain_edit_remove(&result.edit, STRUCTURE_TYPE_FRAME_BOUNDARY);
    }
    return result;
}

static void filtered_finish(struct filtered *filtered)
{
    chain_edit_finish(&filtered->edit);
    free(filtered->copy);
}

#define FILTER_BATCHES(name, type)                                                                 \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_##name(VkQueue queue, uint32_t count,               \
                                                      const type *batches, VkFence fence)          \
    {                                                                                              \
        struct filtered filtered = filter(batches, count, sizeof(*batches));                       \
        VkResult result = device_of(queue)->unfiltered.name(queue, count, filtered.items, fence);  \
        filtered_finish(&filtered);                                                                \
        return result;                                                                             \
    }
FILTER_BATCHES(QueueSubmit, VkSubmitInfo)
FILTER_BATCHES(QueueSubmit2, VkSubmitInfo2)
FILTER_BATCHES(QueueSubmit2KHR, VkSubmitInfo2)
FILTER_BATCHES(QueueBindSparse, VkBindSparseInfo)

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueuePresentKHR(VkQueue queue,
                                                           const VkPresentInfoKHR *info)
{
    struct filtered filtered = filter(info, 1, sizeof(*info));
    VkResult result = device_of(queue)->unfiltered.QueuePresentKHR(queue, filtered.items);
    filtered_finish(&filtered);
    return result;
}

void frame_boundary_filter_queues(struct device *device)
{
#define X(name)                                                                                    \
    device->unfiltered.name = device->vk.name;                                                     \
    if (device->vk.name)                                                                           \
        device->vk.name = hook_##name;
    FRAME_BOUNDARY_FUNCTIONS(X)
#undef X
}

PFN_vkVoidFunction frame_boundary_find_filter(const struct device *device, const char *name)
{
#define X(function)                                                                                \
    if (device->unfiltered.function && strcmp(name, "vk" #function) == 0)                          \
        return (PFN_vkVoidFunction)hook_##function;
    FRAME_BOUNDARY_FUNCTIONS(X)
#undef X
    return NULL;
}
