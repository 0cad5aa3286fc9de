/* SPDX-License-Identifier: MIT */
#include "device_variants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define INTERNALLY_SYNCHRONIZED_BIT 0x4
#define INTERNALLY_SYNCHRONIZED_FEATURES ((VkStructureType)1000504000)
#define MAINTENANCE_7_FEATURES ((VkStructureType)1000562000)
#define VULKAN_1_4_FEATURES ((VkStructureType)55)
#define MIXED_FAMILY 1

struct one_feature {
    VkStructureType type;
    const void *next;
    VkBool32 enabled;
};

static bool is_variant(const struct gpu *gpu, const char *name)
{
    return gpu->options.variant && !strcmp(gpu->options.variant, name);
}

static void check_thread(void)
{
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof(name));
    if (!strncmp(name, "sqtt-", strlen("sqtt-"))) {
        fprintf(stderr, "vkscript: the thread %s called the program's allocator\n", name);
        _exit(EXIT_FAILURE);
    }
}

static VKAPI_ATTR void *VKAPI_CALL reallocate(void *user, void *original, size_t size,
                                              size_t alignment, VkSystemAllocationScope scope)
{
    (void)user;
    (void)scope;
    check_thread();
    return original ? realloc(original, size) : aligned_alloc(alignment, align_up(size, alignment));
}

static VKAPI_ATTR void *VKAPI_CALL allocate(void *user, size_t size, size_t alignment,
                                            VkSystemAllocationScope scope)
{
    return reallocate(user, NULL, size, alignment, scope);
}

static VKAPI_ATTR void VKAPI_CALL release(void *user, void *memory)
{
    (void)user;
    check_thread();
    free(memory);
}

static const VkAllocationCallbacks *allocator_of(const struct gpu *gpu)
{
    static const VkAllocationCallbacks callbacks = {
        .pfnAllocation = allocate, .pfnReallocation = reallocate, .pfnFree = release};
    return is_variant(gpu, "allocator") ? &callbacks : NULL;
}

/* The first structure ends where readable memory does. The mapping stays. */
static const void *prepend_newer_features(const void *chain)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        die(EXIT_FAILURE, "out of memory");
    struct one_feature *version = (void *)memory;
    struct one_feature *first = (void *)(memory + page - sizeof(*first));
    *version = (struct one_feature){.type = VULKAN_1_4_FEATURES, .next = chain};
    *first = (struct one_feature){.type = MAINTENANCE_7_FEATURES, .next = version, .enabled = true};
    mprotect(memory, page, PROT_READ);
    mprotect(memory + page, page, PROT_NONE);
    return first;
}

static void get_queues(struct gpu *gpu, const VkDeviceCreateInfo *info)
{
    uint32_t counts[GPU_MAX_FAMILIES] = {0};
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *group = &info->pQueueCreateInfos[i];
        uint32_t family = group->queueFamilyIndex;
        for (uint32_t index = 0; index < group->queueCount; index++) {
            const VkDeviceQueueInfo2 which = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
                                              .flags = group->flags,
                                              .queueFamilyIndex = family,
                                              .queueIndex = index};
            VkQueue *queue = &gpu->queues[family][counts[family]++];
            if (group->flags || is_variant(gpu, "mixed"))
                vkGetDeviceQueue2(gpu->device, &which, queue);
            else
                vkGetDeviceQueue(gpu->device, family, index, queue);
        }
    }
}

void variant_create_device(struct gpu *gpu, VkDeviceCreateInfo info)
{
    VkDeviceQueueCreateInfo queues[GPU_MAX_FAMILIES + 1];
    const char *extensions[GPU_MAX_EXTENSIONS + 1];
    info.pQueueCreateInfos =
        memcpy(queues, info.pQueueCreateInfos, info.queueCreateInfoCount * sizeof(*queues));
    info.ppEnabledExtensionNames = memcpy(extensions, info.ppEnabledExtensionNames,
                                          info.enabledExtensionCount * sizeof(*extensions));

    const struct one_feature synchronized = {
        .type = INTERNALLY_SYNCHRONIZED_FEATURES, .next = info.pNext, .enabled = true};
    if (is_variant(gpu, "shared") || is_variant(gpu, "mixed")) {
        extensions[info.enabledExtensionCount++] = "VK_KHR_internally_synchronized_queues";
        info.pNext = &synchronized;
    }
    if (is_variant(gpu, "shared"))
        queues[0].flags = INTERNALLY_SYNCHRONIZED_BIT;
    if (is_variant(gpu, "mixed")) {
        if (gpu->family_count <= MIXED_FAMILY || gpu->families[MIXED_FAMILY].queueCount < 2)
            die(EXIT_UNSUPPORTED, "the device has too few queues");
        gpu->families[MIXED_FAMILY].queueCount = 2;
        queues[MIXED_FAMILY].queueCount = 1;
        queues[info.queueCreateInfoCount] = queues[MIXED_FAMILY];
        queues[info.queueCreateInfoCount++].flags = INTERNALLY_SYNCHRONIZED_BIT;
    }
    if (is_variant(gpu, "newer")) {
        extensions[info.enabledExtensionCount++] = "VK_KHR_maintenance7";
        info.pNext = prepend_newer_features(info.pNext);
    }
    CHECK(vkCreateDevice(gpu->physical_device, &info, allocator_of(gpu), &gpu->device));
    get_queues(gpu, &info);
}

void variant_destroy_device(struct gpu *gpu)
{
    vkDestroyDevice(gpu->device, allocator_of(gpu));
}
