/* SPDX-License-Identifier: MIT */
/* The lives of shader modules, pipelines and shader objects. */
#include "core/backend.h"
#include "core/registry.h"
#include "hooks.h"
#include "pipelines/binaries.h"
#include "pipelines/creation.h"
#include "pipelines/modules.h"
#include "pipelines/shader_objects.h"

static VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkShaderModule *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.CreateShaderModule(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        modules_add(device, *created, info);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                                           const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    modules_remove(device, module);
    device->vk.DestroyShaderModule(handle, module, allocator);
}

static VKAPI_ATTR void VKAPI_CALL hook_GetShaderModuleCreateInfoIdentifierEXT(
    VkDevice handle, const VkShaderModuleCreateInfo *info, VkShaderModuleIdentifierEXT *identifier)
{
    struct device *device = device_of(handle);
    device->vk.GetShaderModuleCreateInfoIdentifierEXT(handle, info, identifier);
    modules_add_identifier(device, info, identifier);
}

#define CREATE_PIPELINES(name, Info)                                                               \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_##name(                                             \
        VkDevice handle, VkPipelineCache cache, uint32_t count, const Info *infos,                 \
        const VkAllocationCallbacks *allocator, VkPipeline *created)                               \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        struct creation creation = creation_begin(device, count, infos, sizeof(*infos), created);  \
        VkResult result =                                                                          \
            device->vk.name(handle, cache, count, creation.infos, allocator, created);             \
        return creation_end(device, &creation, VK_NULL_HANDLE, result);                            \
    }
CREATE_PIPELINES(CreateGraphicsPipelines, VkGraphicsPipelineCreateInfo)
CREATE_PIPELINES(CreateComputePipelines, VkComputePipelineCreateInfo)
CREATE_PIPELINES(CreateRayTracingPipelinesNV, VkRayTracingPipelineCreateInfoNV)

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRayTracingPipelinesKHR(
    VkDevice handle, VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
    const VkRayTracingPipelineCreateInfoKHR *infos, const VkAllocationCallbacks *allocator,
    VkPipeline *created)
{
    struct device *device = device_of(handle);
    struct creation creation = creation_begin(device, count, infos, sizeof(*infos), created);
    VkResult result = device->vk.CreateRayTracingPipelinesKHR(handle, operation, cache, count,
                                                              creation.infos, allocator, created);
    return creation_end(device, &creation, operation, result);
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                                       const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    if (device->backend->before_shaders_freed)
        device->backend->before_shaders_freed(device);
    pipelines_remove(device, pipeline);
    device->vk.DestroyPipeline(handle, pipeline, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_DeferredOperationJoinKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.DeferredOperationJoinKHR(handle, operation);
    if (result == VK_SUCCESS)
        deferred_creation_complete(device, operation);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_GetDeferredOperationResultKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.GetDeferredOperationResultKHR(handle, operation);
    if (result != VK_NOT_READY)
        deferred_creation_complete(device, operation);
    return result;
}

/* Zero may also mean that the operation is pending, with all of its work handed out. */
static VKAPI_ATTR uint32_t VKAPI_CALL
hook_GetDeferredOperationMaxConcurrencyKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    uint32_t threads =
        device_of(handle)->vk.GetDeferredOperationMaxConcurrencyKHR(handle, operation);
    if (threads == 0)
        hook_GetDeferredOperationResultKHR(handle, operation);
    return threads;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyDeferredOperationKHR(
    VkDevice handle, VkDeferredOperationKHR operation, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    deferred_creation_forget(device, operation);
    device->vk.DestroyDeferredOperationKHR(handle, operation, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreatePipelineBinariesKHR(
    VkDevice handle, const struct pipeline_binary_create_info *info,
    const VkAllocationCallbacks *allocator, struct pipeline_binary_list *created)
{
    struct device *device = device_of(handle);
    VkResult result =
        device->pipelines->vk.CreatePipelineBinariesKHR(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        binaries_add(device, info, created);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateShadersEXT(
    VkDevice handle, uint32_t count, const struct shader_object_create_info *infos,
    const VkAllocationCallbacks *allocator, uint64_t *created)
{
    struct device *device = device_of(handle);
    uint64_t start_ns = cpu_log_now(&device->cpu_log);
    VkResult result =
        device->pipelines->vk.CreateShadersEXT(handle, count, infos, allocator, created);
    cpu_log_call(&device->cpu_log, CPU_CALL_CREATE_PIPELINE, start_ns, count);
    for (uint32_t i = 0; i < count; i++) {
        if (created[i])
            shader_objects_add(device, created[i], &infos[i]);
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_GetShaderBinaryDataEXT(VkDevice handle, uint64_t shader,
                                                                  size_t *size, void *data)
{
    struct device *device = device_of(handle);
    VkResult result = device->pipelines->vk.GetShaderBinaryDataEXT(handle, shader, size, data);
    if (result == VK_SUCCESS && data)
        shader_objects_add_binary(device, shader, data, *size);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderEXT(VkDevice handle, uint64_t shader,
                                                        const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    if (device->backend->before_shaders_freed)
        device->backend->before_shaders_freed(device);
    shader_objects_remove(device, shader);
    device->pipelines->vk.DestroyShaderEXT(handle, shader, allocator);
}

const struct hook pipeline_hooks[] = {
    TABLED_HOOK(CreateShaderModule),
    TABLED_HOOK(DestroyShaderModule),
    TABLED_HOOK(GetShaderModuleCreateInfoIdentifierEXT),
    TABLED_HOOK(CreateGraphicsPipelines),
    TABLED_HOOK(CreateComputePipelines),
    TABLED_HOOK(CreateRayTracingPipelinesKHR),
    TABLED_HOOK(CreateRayTracingPipelinesNV),
    TABLED_HOOK(DestroyPipeline),
    TABLED_HOOK(DeferredOperationJoinKHR),
    TABLED_HOOK(GetDeferredOperationResultKHR),
    TABLED_HOOK(GetDeferredOperationMaxConcurrencyKHR),
    TABLED_HOOK(DestroyDeferredOperationKHR),
    HOOK(CreatePipelineBinariesKHR),
    HOOK(CreateShadersEXT),
    HOOK(GetShaderBinaryDataEXT),
    HOOK(DestroyShaderEXT),
    {0},
};
