/* SPDX-License-Identifier: MIT */
/* Ways to make shaders that are newer than the headers that we require. They are typed apart from
 * the layer's declarations, so that the driver checks both. */
#pragma once

#include "gpu.h"

#define GPU_CALL_AS(gpu, type, name) ((type)vkGetDeviceProcAddr((gpu)->device, #name))

typedef void (*PFN_destroy_object)(VkDevice, uint64_t, const VkAllocationCallbacks *);

/* VK_KHR_maintenance5 */
#define STRUCTURE_TYPE_FLAGS_2_INFO ((VkStructureType)1000470005)
#define FLAGS_2_CAPTURE_DATA 0x80000000u

struct flags_2_info {
    VkStructureType type;
    const void *next;
    uint64_t flags;
};

/* VK_KHR_pipeline_binary */
#define STRUCTURE_TYPE_BINARY_CREATE_INFO ((VkStructureType)1000483001)
#define STRUCTURE_TYPE_BINARY_INFO ((VkStructureType)1000483002)
#define STRUCTURE_TYPE_BINARY_KEY ((VkStructureType)1000483003)
#define STRUCTURE_TYPE_BINARY_DATA_INFO ((VkStructureType)1000483006)
#define STRUCTURE_TYPE_BINARY_HANDLES ((VkStructureType)1000483009)

struct binary_key {
    VkStructureType type;
    void *next;
    uint32_t size;
    uint8_t bytes[32];
};

struct binary_data {
    size_t size;
    void *bytes;
};

struct binary_keys_and_data {
    uint32_t count;
    const struct binary_key *keys;
    const struct binary_data *data;
};

struct binary_create_info {
    VkStructureType type;
    const void *next;
    const struct binary_keys_and_data *keys_and_data;
    VkPipeline pipeline;
    const void *pipeline_create_info;
};

struct binary_list {
    VkStructureType type;
    const void *next;
    uint32_t count;
    uint64_t *binaries;
};

struct binary_data_info {
    VkStructureType type;
    void *next;
    uint64_t binary;
};

typedef VkResult (*PFN_create_binaries)(VkDevice, const struct binary_create_info *,
                                        const VkAllocationCallbacks *, struct binary_list *);
typedef VkResult (*PFN_get_binary_data)(VkDevice, const struct binary_data_info *,
                                        struct binary_key *, size_t *, void *);

/* VK_EXT_shader_object */
#define STRUCTURE_TYPE_SHADER_CREATE_INFO ((VkStructureType)1000482002)

struct shader_create_info {
    VkStructureType type;
    const void *next;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags next_stage;
    uint32_t is_spirv;
    size_t size;
    const void *code;
    const char *entry_point;
    uint32_t set_layout_count;
    const VkDescriptorSetLayout *set_layouts;
    uint32_t push_range_count;
    const VkPushConstantRange *push_ranges;
    const VkSpecializationInfo *constants;
};

typedef VkResult (*PFN_create_shaders)(VkDevice, uint32_t, const struct shader_create_info *,
                                       const VkAllocationCallbacks *, uint64_t *);
typedef VkResult (*PFN_get_shader_binary)(VkDevice, uint64_t, size_t *, void *);
typedef void (*PFN_bind_shaders)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *,
                                 const uint64_t *);
