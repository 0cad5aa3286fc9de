/* SPDX-License-Identifier: MIT */
/* Calls that are hooked only to be timed. A poll, which cannot wait, is left out: a program may
 * make millions a second. */
#include "core/registry.h"
#include "hooks.h"

static VKAPI_ATTR VkResult VKAPI_CALL hook_WaitForFences(VkDevice handle, uint32_t count,
                                                         const VkFence *fences, VkBool32 all,
                                                         uint64_t timeout_ns)
{
    struct device *device = device_of(handle);
    uint64_t start_ns = timeout_ns ? cpu_log_now(&device->cpu_log) : 0;
    VkResult result = device->vk.WaitForFences(handle, count, fences, all, timeout_ns);
    cpu_log_call(&device->cpu_log, CPU_CALL_WAIT_FENCE, start_ns, 0);
    return result;
}

#define WAIT_SEMAPHORES(name)                                                                      \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_##name(                                             \
        VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout_ns)                     \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        uint64_t start_ns = timeout_ns ? cpu_log_now(&device->cpu_log) : 0;                        \
        VkResult result = device->vk.name(handle, info, timeout_ns);                               \
        cpu_log_call(&device->cpu_log, CPU_CALL_WAIT_SEMAPHORE, start_ns, 0);                      \
        return result;                                                                             \
    }
WAIT_SEMAPHORES(WaitSemaphores)
WAIT_SEMAPHORES(WaitSemaphoresKHR)

static VKAPI_ATTR VkResult VKAPI_CALL hook_GetQueryPoolResults(VkDevice handle, VkQueryPool pool,
                                                               uint32_t first, uint32_t count,
                                                               size_t size, void *data,
                                                               VkDeviceSize stride,
                                                               VkQueryResultFlags flags)
{
    struct device *device = device_of(handle);
    uint64_t start_ns = flags & VK_QUERY_RESULT_WAIT_BIT ? cpu_log_now(&device->cpu_log) : 0;
    VkResult result =
        device->vk.GetQueryPoolResults(handle, pool, first, count, size, data, stride, flags);
    cpu_log_call(&device->cpu_log, CPU_CALL_WAIT_QUERY, start_ns, 0);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_AcquireNextImageKHR(VkDevice handle,
                                                               VkSwapchainKHR swapchain,
                                                               uint64_t timeout_ns,
                                                               VkSemaphore semaphore, VkFence fence,
                                                               uint32_t *index)
{
    struct device *device = device_of(handle);
    uint64_t start_ns = timeout_ns ? cpu_log_now(&device->cpu_log) : 0;
    VkResult result =
        device->vk.AcquireNextImageKHR(handle, swapchain, timeout_ns, semaphore, fence, index);
    cpu_log_call(&device->cpu_log, CPU_CALL_ACQUIRE, start_ns, 0);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *index)
{
    struct device *device = device_of(handle);
    uint64_t start_ns = info->timeout ? cpu_log_now(&device->cpu_log) : 0;
    VkResult result = device->vk.AcquireNextImage2KHR(handle, info, index);
    cpu_log_call(&device->cpu_log, CPU_CALL_ACQUIRE, start_ns, 0);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_WaitForPresentKHR(VkDevice handle,
                                                             VkSwapchainKHR swapchain, uint64_t id,
                                                             uint64_t timeout_ns)
{
    struct device *device = device_of(handle);
    uint64_t start_ns = timeout_ns ? cpu_log_now(&device->cpu_log) : 0;
    VkResult result = device->vk.WaitForPresentKHR(handle, swapchain, id, timeout_ns);
    cpu_log_call(&device->cpu_log, CPU_CALL_PRESENT, start_ns, 0);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_AllocateMemory(VkDevice handle,
                                                          const VkMemoryAllocateInfo *info,
                                                          const VkAllocationCallbacks *allocator,
                                                          VkDeviceMemory *memory)
{
    struct device *device = device_of(handle);
    uint64_t start_ns = cpu_log_now(&device->cpu_log);
    VkResult result = device->vk.AllocateMemory(handle, info, allocator, memory);
    cpu_log_call(&device->cpu_log, CPU_CALL_ALLOCATE, start_ns, info->allocationSize);
    return result;
}

const struct hook timed_call_hooks[] = {
    TABLED_HOOK(WaitForFences),
    TABLED_HOOK(WaitSemaphores),
    TABLED_HOOK(WaitSemaphoresKHR),
    TABLED_HOOK(GetQueryPoolResults),
    TABLED_HOOK(AcquireNextImageKHR),
    TABLED_HOOK(AcquireNextImage2KHR),
    TABLED_HOOK(WaitForPresentKHR),
    TABLED_HOOK(AllocateMemory),
    {0},
};
