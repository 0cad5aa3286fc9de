/* SPDX-License-Identifier: MIT */
/* Ways to make shaders that are newer than the headers that we require: the layer's declarations,
 * and what only a program needs. */
#pragma once

#include "gpu.h"
#include "pipelines/newer_api.h"

#define GPU_CALL_AS(gpu, type, name) ((type)vkGetDeviceProcAddr((gpu)->device, #name))

typedef void (*PFN_destroy_object)(VkDevice, uint64_t, const VkAllocationCallbacks *);

/* VK_KHR_maintenance5 */
#define STRUCTURE_TYPE_FLAGS_2_INFO ((VkStructureType)1000470005)

struct flags_2_info {
    VkStructureType type;
    const void *next;
    uint64_t flags;
};

/* VK_KHR_pipeline_binary */
struct binary_data {
    size_t size;
    void *bytes;
};

struct binary_keys_and_data {
    uint32_t count;
    const struct pipeline_binary_key *keys;
    const struct binary_data *data;
};

typedef VkResult (*PFN_create_binaries)(VkDevice, const struct pipeline_binary_create_info *,
                                        const VkAllocationCallbacks *,
                                        struct pipeline_binary_list *);
typedef VkResult (*PFN_get_binary_data)(VkDevice, const struct pipeline_binary_data_info *,
                                        struct pipeline_binary_key *, size_t *, void *);

/* VK_EXT_shader_object */
#define STRUCTURE_TYPE_SHADER_CREATE_INFO ((VkStructureType)1000482002)
#define SHADER_OBJECT_CODE_BINARY 0u

typedef VkResult (*PFN_create_shaders)(VkDevice, uint32_t, const struct shader_object_create_info *,
                                       const VkAllocationCallbacks *, uint64_t *);
typedef VkResult (*PFN_get_shader_binary)(VkDevice, uint64_t, size_t *, void *);
typedef void (*PFN_bind_shaders)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *,
                                 const uint64_t *);
