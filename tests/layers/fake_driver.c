/* SPDX-License-Identifier: MIT */
/* A layer for tests that makes the driver do what none here does. One instance and device only.
 * FAKE_FAMILY_FLAGS and FAKE_FAMILY_TIMESTAMP_BITS replace those properties of queue family 1.
 * FAKE_VENDOR_ID replaces the vendor in vkGetPhysicalDeviceProperties.
 * vkCreateQueryPool and vkAllocateMemory run out of memory while the folder above the working
 * directory holds a file of the function's name. The next vkQueueSubmit after such a file appears
 * writes to it, and blocks until it is gone.
 * Dispatches are dropped from a label that begins with FAKE_SKIPPED_LABEL up to the next label.
 * A forked child that resets queries, which are its parent's, aborts.
 * With FAKE_DEFERRAL, a deferred ray-tracing pipeline is created only when a thread joins. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/vulkan.h"
#include "future_command.h"

#define FAKED_FAMILY 1

static VkInstance instance;
static pid_t device_owner;
static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;
static PFN_vkGetPhysicalDeviceQueueFamilyProperties next_get_families;
static PFN_vkGetPhysicalDeviceProperties next_get_properties;

static const char *skipped_label;
static PFN_vkCmdBeginDebugUtilsLabelEXT next_begin_label;
static PFN_vkCmdDispatch next_dispatch;
static _Thread_local bool is_skipping;

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkInstance *created)
{
    VkLayerInstanceCreateInfo *link = (void *)info;
    do
        link = (void *)chain_find(link->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link->function != VK_LAYER_LINK_INFO);
    next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance");
    VkResult result = create(info, allocator, created);
    instance = *created;
    next_get_families = (PFN_vkGetPhysicalDeviceQueueFamilyProperties)next_instance_function(
        instance, "vkGetPhysicalDeviceQueueFamilyProperties");
    next_get_properties = (PFN_vkGetPhysicalDeviceProperties)next_instance_function(
        instance, "vkGetPhysicalDeviceProperties");
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical,
                                                    const VkDeviceCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkDevice *created)
{
    VkLayerDeviceCreateInfo *link = (void *)info;
    do
        link = (void *)chain_find(link->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (link->function != VK_LAYER_LINK_INFO);
    next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next_instance_function(instance, "vkCreateDevice");
    VkResult result = create(physical, info, allocator, created);
    device_owner = getpid();
    skipped_label = getenv("FAKE_SKIPPED_LABEL");
    if (result == VK_SUCCESS) {
        next_dispatch = (PFN_vkCmdDispatch)next_device_function(*created, "vkCmdDispatch");
        next_begin_label = (PFN_vkCmdBeginDebugUtilsLabelEXT)next_device_function(
            *created, "vkCmdBeginDebugUtilsLabelEXT");
    }
    return result;
}

static VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer commands,
                                              const VkDebugUtilsLabelEXT *label)
{
    is_skipping = strncmp(label->pLabelName, skipped_label, strlen(skipped_label)) == 0;
    next_begin_label(commands, label);
}

static VKAPI_ATTR void VKAPI_CALL dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y,
                                           uint32_t z)
{
    if (!is_skipping)
        next_dispatch(commands, x, y, z);
}

static void replace(uint32_t *property, const char *variable)
{
    const char *value = getenv(variable);
    if (value)
        *property = (uint32_t)strtoul(value, NULL, 0);
}

static VKAPI_ATTR void VKAPI_CALL get_families(VkPhysicalDevice physical, uint32_t *count,
                                               VkQueueFamilyProperties *families)
{
    next_get_families(physical, count, families);
    if (families && *count > FAKED_FAMILY) {
        replace(&families[FAKED_FAMILY].queueFlags, "FAKE_FAMILY_FLAGS");
        replace(&families[FAKED_FAMILY].timestampValidBits, "FAKE_FAMILY_TIMESTAMP_BITS");
    }
}

static VKAPI_ATTR void VKAPI_CALL get_properties(VkPhysicalDevice physical,
                                                 VkPhysicalDeviceProperties *properties)
{
    next_get_properties(physical, properties);
    replace(&properties->vendorID, "FAKE_VENDOR_ID");
}

#define FALLIBLE(name, info_type, handle_type)                                                     \
    static VKAPI_ATTR VkResult VKAPI_CALL fallible_##name(VkDevice device, const info_type *info,  \
                                                          const VkAllocationCallbacks *allocator,  \
                                                          handle_type created)                     \
    {                                                                                              \
        if (access("../" #name, F_OK) == 0)                                                        \
            return VK_ERROR_OUT_OF_DEVICE_MEMORY;                                                  \
        return ((PFN_##name)next_device_function(device, #name))(device, info, allocator,          \
                                                                 created);                         \
    }
FALLIBLE(vkCreateQueryPool, VkQueryPoolCreateInfo, VkQueryPool *)
FALLIBLE(vkAllocateMemory, VkMemoryAllocateInfo, VkDeviceMemory *)

static VKAPI_ATTR void VKAPI_CALL reset_own_queries(VkDevice device, VkQueryPool pool,
                                                    uint32_t first, uint32_t count)
{
    if (getpid() != device_owner)
        abort();
    ((PFN_vkResetQueryPool)next_device_function(device, "vkResetQueryPoolEXT"))(device, pool, first,
                                                                                count);
}

static PFN_vkQueueSubmit next_submit;

static VKAPI_ATTR VkResult VKAPI_CALL blocking_submit(VkQueue queue, uint32_t count,
                                                      const VkSubmitInfo *batches, VkFence fence)
{
    static const char gate[] = "../vkQueueSubmit";
    struct stat status;
    if (stat(gate, &status) == 0 && status.st_size == 0 && truncate(gate, 1) == 0) {
        while (access(gate, F_OK) == 0)
            usleep(10000);
    }
    return next_submit(queue, count, batches, fence);
}

/* Offered under the name in FAKE_COMMAND. */
static VKAPI_ATTR VkResult VKAPI_CALL print_arguments(VkCommandBuffer commands, uint32_t a, float b,
                                                      uint64_t c, const char *d, float e,
                                                      uint64_t f, uint64_t g, uint64_t h,
                                                      uint64_t i, uint64_t j, uint64_t k,
                                                      uint64_t l, uint16_t m)
{
    (void)commands;
    printf("%u %g %" PRIx64 " %s %g", a, (double)b, c, d, (double)e);
    const uint64_t wide[] = {f, g, h, i, j, k, l};
    for (size_t n = 0; n < sizeof(wide) / sizeof(*wide); n++)
        printf(" %" PRIx64, wide[n]);
    printf(" %u\n", m);
    return VK_INCOMPLETE;
}

/* One operation at a time. */
static struct {
    const VkRayTracingPipelineCreateInfoKHR *infos; /* NULL once it has completed */
    uint32_t count;
    VkPipeline *created;
    VkResult result;
} deferred;

static VKAPI_ATTR VkResult VKAPI_CALL join(VkDevice device, VkDeferredOperationKHR operation)
{
    (void)operation;
    PFN_vkCreateRayTracingPipelinesKHR create =
        (PFN_vkCreateRayTracingPipelinesKHR)next_device_function(device,
                                                                 "vkCreateRayTracingPipelinesKHR");
    deferred.result = create(device, VK_NULL_HANDLE, VK_NULL_HANDLE, deferred.count, deferred.infos,
                             NULL, deferred.created);
    deferred.infos = NULL;
    /* As for a thread that was not the last to finish: the program must ask for the result. */
    return VK_THREAD_DONE_KHR;
}

static VKAPI_ATTR VkResult VKAPI_CALL deferred_result(VkDevice device,
                                                      VkDeferredOperationKHR operation)
{
    (void)device;
    (void)operation;
    return deferred.infos ? VK_NOT_READY : deferred.result;
}

static VKAPI_ATTR VkResult VKAPI_CALL defer_rays(VkDevice device, VkDeferredOperationKHR operation,
                                                 VkPipelineCache cache, uint32_t count,
                                                 const VkRayTracingPipelineCreateInfoKHR *infos,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkPipeline *created)
{
    (void)device;
    (void)operation;
    (void)cache;
    (void)allocator;
    deferred.infos = infos;
    deferred.count = count;
    deferred.created = created;
    return VK_OPERATION_DEFERRED_KHR;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char *name)
{
    const char *future_name = getenv("FAKE_COMMAND");
    future_command *future = print_arguments;
    if (future_name && !strcmp(name, future_name))
        return (PFN_vkVoidFunction)future;
    if (!strcmp(name, "vkGetDeviceProcAddr"))
        return (PFN_vkVoidFunction)device_function;
    if (!strcmp(name, "vkCreateQueryPool"))
        return (PFN_vkVoidFunction)fallible_vkCreateQueryPool;
    if (!strcmp(name, "vkAllocateMemory"))
        return (PFN_vkVoidFunction)fallible_vkAllocateMemory;
    if (!strcmp(name, "vkResetQueryPoolEXT") && next_device_function(device, name))
        return (PFN_vkVoidFunction)reset_own_queries;
    if (!strcmp(name, "vkQueueSubmit")) {
        next_submit = (PFN_vkQueueSubmit)next_device_function(device, name);
        return (PFN_vkVoidFunction)blocking_submit;
    }
    if (skipped_label && !strcmp(name, "vkCmdBeginDebugUtilsLabelEXT"))
        return (PFN_vkVoidFunction)begin_label;
    if (skipped_label && !strcmp(name, "vkCmdDispatch"))
        return (PFN_vkVoidFunction)dispatch;
    if (getenv("FAKE_DEFERRAL")) {
        if (!strcmp(name, "vkCreateRayTracingPipelinesKHR"))
            return (PFN_vkVoidFunction)defer_rays;
        if (!strcmp(name, "vkDeferredOperationJoinKHR"))
            return (PFN_vkVoidFunction)join;
        if (!strcmp(name, "vkGetDeferredOperationResultKHR"))
            return (PFN_vkVoidFunction)deferred_result;
    }
    return next_device_function(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance handle,
                                                                  const char *name)
{
    if (!strcmp(name, "vkGetInstanceProcAddr"))
        return (PFN_vkVoidFunction)instance_function;
    if (!strcmp(name, "vkCreateInstance"))
        return (PFN_vkVoidFunction)create_instance;
    if (!strcmp(name, "vkCreateDevice"))
        return (PFN_vkVoidFunction)create_device;
    if (!strcmp(name, "vkGetPhysicalDeviceQueueFamilyProperties"))
        return (PFN_vkVoidFunction)get_families;
    if (!strcmp(name, "vkGetPhysicalDeviceProperties"))
        return (PFN_vkVoidFunction)get_properties;
    return next_instance_function ? next_instance_function(handle, name) : NULL;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = device_function;
    return VK_SUCCESS;
}
