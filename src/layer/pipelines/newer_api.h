/* SPDX-License-Identifier: MIT */
/* The ways to make a pipeline that Debian 12's headers lack. A layer built there still meets them,
 * so they are declared here, under names that no newer header can clash with. The tests' vkscript
 * fills the same structures, so a real driver checks their layout. */
#pragma once

#include <vulkan/vulkan_core.h>

/* VK_KHR_pipeline_binary */
#define STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO ((VkStructureType)1000483001)
#define STRUCTURE_TYPE_PIPELINE_BINARY_INFO ((VkStructureType)1000483002)
#define STRUCTURE_TYPE_PIPELINE_BINARY_KEY ((VkStructureType)1000483003)
#define STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO ((VkStructureType)1000483006)
#define STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES ((VkStructureType)1000483009)
#define PIPELINE_CREATE_CAPTURE_DATA UINT64_C(0x80000000)

struct pipeline_binary_create_info {
    VkStructureType sType;
    const void *pNext;
    const void *pKeysAndDataInfo;
    VkPipeline pipeline;
    const VkBaseInStructure *pPipelineCreateInfo; /* its pNext is a pipeline's create info */
};

/* VkPipelineBinaryInfoKHR and VkPipelineBinaryHandlesInfoKHR */
struct pipeline_binary_list {
    VkStructureType sType;
    const void *pNext;
    uint32_t count;
    uint64_t *pPipelineBinaries;
};

struct pipeline_binary_key {
    VkStructureType sType;
    void *pNext;
    uint32_t keySize;
    uint8_t key[32];
};

struct pipeline_binary_data_info {
    VkStructureType sType;
    void *pNext;
    uint64_t pipelineBinary;
};

/* VK_EXT_shader_object */
#define OBJECT_TYPE_SHADER_OBJECT ((VkObjectType)1000482000)
#define SHADER_OBJECT_CODE_SPIRV 1u

struct shader_object_create_info {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags nextStage;
    uint32_t codeType;
    size_t codeSize;
    const void *pCode;
    const char *pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange *pPushConstantRanges;
    const VkSpecializationInfo *pSpecializationInfo;
};

/* clang-format off */
/* The name, the result, and the parameters after the VkDevice. */
#define NEWER_PIPELINE_FUNCTIONS(X) \
    X(CreatePipelineBinariesKHR, VkResult, const struct pipeline_binary_create_info *, \
      const VkAllocationCallbacks *, struct pipeline_binary_list *) \
    X(GetPipelineBinaryDataKHR, VkResult, const struct pipeline_binary_data_info *, \
      struct pipeline_binary_key *, size_t *, void *) \
    X(DestroyPipelineBinaryKHR, void, uint64_t, const VkAllocationCallbacks *) \
    X(CreateShadersEXT, VkResult, uint32_t, const struct shader_object_create_info *, \
      const VkAllocationCallbacks *, uint64_t *) \
    X(GetShaderBinaryDataEXT, VkResult, uint64_t, size_t *, void *) \
    X(DestroyShaderEXT, void, uint64_t, const VkAllocationCallbacks *)
/* clang-format on */
