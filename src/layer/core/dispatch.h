/* SPDX-License-Identifier: MIT */
/* The next layer's functions. One that it lacks is NULL. */
#pragma once

#include "commands.h"

/* How many different commands hooks/untyped.c can serve in one process. */
#define UNTYPED_SLOT_COUNT 128

/* clang-format off */
#define INSTANCE_FUNCTIONS(X) \
    X(DestroyInstance) \
    X(EnumerateDeviceExtensionProperties) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) \
    X(GetPhysicalDeviceFeatures) \
    X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceFeatures2KHR) \
    X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceProperties2) \
    X(GetPhysicalDeviceProperties2KHR) \
    X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceToolProperties) \
    X(GetPhysicalDeviceToolPropertiesEXT)

#define DEVICE_FUNCTIONS(X) \
    X(AcquireNextImage2KHR) \
    X(AcquireNextImageKHR) \
    X(AllocateCommandBuffers) \
    X(AllocateDescriptorSets) \
    X(AllocateMemory) \
    X(BeginCommandBuffer) \
    X(BindBufferMemory) \
    X(CreateBuffer) \
    X(CreateCommandPool) \
    X(CreateComputePipelines) \
    X(CreateDescriptorPool) \
    X(CreateDescriptorSetLayout) \
    X(CreateFence) \
    X(CreateFramebuffer) \
    X(CreateGraphicsPipelines) \
    X(CreateImage) \
    X(CreateImageView) \
    X(CreatePipelineLayout) \
    X(CreateQueryPool) \
    X(CreateRayTracingPipelinesKHR) \
    X(CreateRayTracingPipelinesNV) \
    X(CreateRenderPass) \
    X(CreateRenderPass2) \
    X(CreateRenderPass2KHR) \
    X(CreateShaderModule) \
    X(CreateSwapchainKHR) \
    X(DebugMarkerSetObjectNameEXT) \
    X(DeferredOperationJoinKHR) \
    X(DestroyBuffer) \
    X(DestroyCommandPool) \
    X(DestroyDeferredOperationKHR) \
    X(DestroyDescriptorPool) \
    X(DestroyDescriptorSetLayout) \
    X(DestroyDevice) \
    X(DestroyFence) \
    X(DestroyFramebuffer) \
    X(DestroyImage) \
    X(DestroyImageView) \
    X(DestroyPipeline) \
    X(DestroyPipelineLayout) \
    X(DestroyQueryPool) \
    X(DestroyRenderPass) \
    X(DestroyShaderModule) \
    X(DestroySwapchainKHR) \
    X(DeviceWaitIdle) \
    X(EndCommandBuffer) \
    X(FreeCommandBuffers) \
    X(FreeMemory) \
    X(GetBufferMemoryRequirements) \
    X(GetCalibratedTimestampsEXT) \
    X(GetDeferredOperationMaxConcurrencyKHR) \
    X(GetDeferredOperationResultKHR) \
    X(GetDeviceQueue) \
    X(GetDeviceQueue2) \
    X(GetFenceStatus) \
    X(GetPipelineExecutableInternalRepresentationsKHR) \
    X(GetPipelineExecutablePropertiesKHR) \
    X(GetPipelineExecutableStatisticsKHR) \
    X(GetQueryPoolResults) \
    X(GetRayTracingShaderGroupHandlesKHR) \
    X(GetShaderModuleCreateInfoIdentifierEXT) \
    X(GetShaderModuleIdentifierEXT) \
    X(GetSwapchainImagesKHR) \
    X(MapMemory) \
    X(QueueBeginDebugUtilsLabelEXT) \
    X(QueueBindSparse) \
    X(QueueEndDebugUtilsLabelEXT) \
    X(QueueInsertDebugUtilsLabelEXT) \
    X(QueuePresentKHR) \
    X(QueueSubmit) \
    X(QueueSubmit2) \
    X(QueueSubmit2KHR) \
    X(QueueWaitIdle) \
    X(ResetCommandBuffer) \
    X(ResetCommandPool) \
    X(ResetFences) \
    X(ResetQueryPoolEXT) \
    X(SetDebugUtilsObjectNameEXT) \
    X(UpdateDescriptorSets) \
    X(WaitForFences) \
    X(WaitForPresentKHR) \
    X(WaitSemaphores) \
    X(WaitSemaphoresKHR)

struct instance_dispatch {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define X(name) PFN_vk##name name;
    INSTANCE_FUNCTIONS(X)
#undef X
};

struct device_dispatch {
#define X(name) void (VKAPI_PTR *Cmd##name)(PARAMETERS_##name);
    TYPED_COMMANDS(X)
#undef X
#define X(name) PFN_vk##name name;
    DEVICE_FUNCTIONS(X)
#undef X
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
    _Atomic(PFN_vkVoidFunction) untyped[UNTYPED_SLOT_COUNT]; /* set when they are looked up */
};
/* clang-format on */

void instance_dispatch_init(struct instance_dispatch *vk, PFN_vkGetInstanceProcAddr next,
                            VkInstance instance);
void device_dispatch_init(struct device_dispatch *vk, PFN_vkGetDeviceProcAddr next, VkDevice device,
                          const struct instance_dispatch *instance_vk, VkInstance instance);
