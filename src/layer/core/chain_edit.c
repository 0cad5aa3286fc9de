/* SPDX-License-Identifier: MIT */
#include "chain_edit.h"

#include "util/macros.h"

#define FEATURES(name, type)                                                                       \
    {                                                                                              \
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name, sizeof(type)                                     \
    }

static const struct {
    VkStructureType type;
    size_t size;
} sizes[] = {
    {VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(VkLayerDeviceCreateInfo)},
    FEATURES(FEATURES_2, VkPhysicalDeviceFeatures2),
    FEATURES(VULKAN_1_1_FEATURES, VkPhysicalDeviceVulkan11Features),
    FEATURES(VULKAN_1_2_FEATURES, VkPhysicalDeviceVulkan12Features),
    FEATURES(VULKAN_1_3_FEATURES, VkPhysicalDeviceVulkan13Features),
    {STRUCTURE_TYPE_VULKAN_1_4_FEATURES, sizeof(struct vulkan_1_4_features)},
    FEATURES(HOST_QUERY_RESET_FEATURES, struct one_feature),
    {STRUCTURE_TYPE_LOCAL_READ_FEATURES, sizeof(struct one_feature)},
    {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO, sizeof(VkDeviceGroupSubmitInfo)},
    {VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR, sizeof(VkPerformanceQuerySubmitInfoKHR)},
    {VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, sizeof(VkProtectedSubmitInfo)},
    {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, sizeof(VkTimelineSemaphoreSubmitInfo)},
    {VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, sizeof(VkRenderPassMultiviewCreateInfo)},
};

static size_t size_of(VkStructureType type)
{
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        if (sizes[i].type == type)
            return sizes[i].size;
    }
    return 0;
}

static VkBaseInStructure *allocate(struct chain_edit *edit, VkStructureType type)
{
    size_t words = (size_of(type) + sizeof(*edit->storage) - 1) / sizeof(*edit->storage);
    if (words == 0 || words > ARRAY_LENGTH(edit->storage) - edit->used)
        return NULL;
    edit->used += words;
    return (VkBaseInStructure *)&edit->storage[edit->used - words];
}

void *chain_edit_find(struct chain_edit *edit, VkStructureType type)
{
    VkBaseInStructure *previous = NULL;
    for (const VkBaseInStructure *item = *edit->head; item; item = item->pNext) {
        VkBaseInStructure *copy = allocate(edit, item->sType);
        if (!copy)
            return NULL;
        memcpy(copy, item, size_of(item->sType));
        if (previous)
            previous->pNext = copy;
        else
            *edit->head = copy;
        if (item->sType == type)
            return copy;
        previous = copy;
    }
    return NULL;
}

void *chain_edit_add(struct chain_edit *edit, VkStructureType type)
{
    VkBaseInStructure *added = allocate(edit, type);
    if (added) {
        *added = (VkBaseInStructure){type, *edit->head};
        *edit->head = added;
    }
    return added;
}
