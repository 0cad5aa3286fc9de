/* SPDX-License-Identifier: MIT */
/* Vulkan without prototypes, since a layer calls down the chain and never the loader's exports,
 * and the parts of newer extensions that we need, under names that no newer header can clash with.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan.h>

/* VK_EXT_frame_boundary */
#define FRAME_BOUNDARY_EXTENSION "VK_EXT_frame_boundary"
#define STRUCTURE_TYPE_FRAME_BOUNDARY_FEATURES ((VkStructureType)1000375000)
#define STRUCTURE_TYPE_FRAME_BOUNDARY ((VkStructureType)1000375001)
#define FRAME_BOUNDARY_FRAME_END 1u

struct frame_boundary_features {
    VkStructureType sType;
    void *pNext;
    VkBool32 frameBoundary;
};

/* The head of VkFrameBoundaryEXT. */
struct frame_boundary {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
};

/* The features of an extension that has only one. */
struct one_feature {
    VkStructureType sType;
    void *pNext;
    VkBool32 enabled;
};

/* VK_KHR_dynamic_rendering_local_read, and Vulkan 1.4 */
#define LOCAL_READ_EXTENSION "VK_KHR_dynamic_rendering_local_read"
#define STRUCTURE_TYPE_LOCAL_READ_FEATURES ((VkStructureType)1000232000)
#define STRUCTURE_TYPE_VULKAN_1_4_FEATURES ((VkStructureType)55)

struct vulkan_1_4_features {
    VkStructureType sType;
    void *pNext;
    VkBool32 earlier[14];
    VkBool32 dynamicRenderingLocalRead;
    VkBool32 later[6];
};

/* VK_KHR_maintenance5 and Vulkan 1.4: VkPipelineCreateFlags2CreateInfo */
#define STRUCTURE_TYPE_PIPELINE_FLAGS_2 ((VkStructureType)1000470005)

struct pipeline_flags_2 {
    VkStructureType sType;
    const void *pNext;
    uint64_t flags;
};

/* VK_KHR_maintenance7 and VK_EXT_nested_command_buffer: commands and secondaries may mix. */
#define RENDERING_CONTENTS_INLINE 0x10u

/* VkDrawIndirect2InfoKHR */
struct draw_indirect_info {
    VkStructureType sType;
    const void *pNext;
    VkDeviceSize addressRange[3];
    VkFlags addressFlags;
    uint32_t drawCount;
};

/* X(sType, structure) for those above that are whole. */
#define NEWER_STRUCTURES(X)                                                                        \
    X(STRUCTURE_TYPE_FRAME_BOUNDARY_FEATURES, struct frame_boundary_features)                      \
    X(STRUCTURE_TYPE_LOCAL_READ_FEATURES, struct one_feature)                                      \
    X(STRUCTURE_TYPE_PIPELINE_FLAGS_2, struct pipeline_flags_2)                                    \
    X(STRUCTURE_TYPE_VULKAN_1_4_FEATURES, struct vulkan_1_4_features)

/* The structure of that type in a pNext chain, or NULL. */
static inline const void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *item = chain;
    while (item && item->sType != type)
        item = item->pNext;
    return item;
}

static inline bool extensions_include(const VkExtensionProperties *extensions, uint32_t count,
                                      const char *name)
{
    while (count > 0 && strcmp(extensions[count - 1].extensionName, name) != 0)
        count--;
    return count > 0;
}

static inline uint8_t views_of_mask(uint32_t view_mask)
{
    return view_mask ? (uint8_t)__builtin_popcount(view_mask) : 1;
}

/* Non-dispatchable handles are pointers in 64-bit builds and integers in 32-bit ones. */
#define HANDLE_KEY(handle) ((uint64_t)(handle))
#define DISPATCHABLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))
