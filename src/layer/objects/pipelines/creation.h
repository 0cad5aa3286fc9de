/* SPDX-License-Identifier: MIT */
/* The hooks that create and destroy pipelines, at once or through a deferred operation. */
#pragma once

#include "core/vulkan.h"

/* For a value of the map of deferred operations. Takes NULL too. */
void deferred_creation_free(void *creation);

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                             const VkGraphicsPipelineCreateInfo *infos,
                             const VkAllocationCallbacks *allocator, VkPipeline *created);
VKAPI_ATTR VkResult VKAPI_CALL hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache,
                                                           uint32_t count,
                                                           const VkComputePipelineCreateInfo *infos,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkPipeline *created);
VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRayTracingPipelinesKHR(
    VkDevice handle, VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
    const VkRayTracingPipelineCreateInfoKHR *infos, const VkAllocationCallbacks *allocator,
    VkPipeline *created);
VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateRayTracingPipelinesNV(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                 const VkRayTracingPipelineCreateInfoNV *infos,
                                 const VkAllocationCallbacks *allocator, VkPipeline *created);
VKAPI_ATTR void VKAPI_CALL hook_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                                const VkAllocationCallbacks *allocator);
VKAPI_ATTR VkResult VKAPI_CALL hook_DeferredOperationJoinKHR(VkDevice handle,
                                                             VkDeferredOperationKHR operation);
VKAPI_ATTR VkResult VKAPI_CALL hook_GetDeferredOperationResultKHR(VkDevice handle,
                                                                  VkDeferredOperationKHR operation);
VKAPI_ATTR uint32_t VKAPI_CALL
hook_GetDeferredOperationMaxConcurrencyKHR(VkDevice handle, VkDeferredOperationKHR operation);
VKAPI_ATTR void VKAPI_CALL hook_DestroyDeferredOperationKHR(VkDevice handle,
                                                            VkDeferredOperationKHR operation,
                                                            const VkAllocationCallbacks *allocator);
