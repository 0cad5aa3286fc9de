/* SPDX-License-Identifier: MIT */
#include "sentinel.h"

#include <stdlib.h>
#include <utlist.h>

#include "anchors.h"
#include "util/clock.h"

/* The program's own work is done by then, so only a GPU that hangs takes this long. */
#define DESTROY_TIMEOUT_NS (10 * NS_PER_SECOND)

/* Each has its own pool, so that nothing stays allocated and any thread can free it. */
struct sentinel {
    VkCommandPool pool;
    VkFence fence;
    uint32_t value;
    struct sentinel *next;
};

struct sentinels {
    struct sqtt_device *sqtt;
    /* Guards `sent`. The driver is called under it, and may take the watch's locks. */
    pthread_mutex_t lock;
    struct sentinel *sent;
};

struct sentinels *sentinels_create(struct sqtt_device *sqtt)
{
    struct sentinels *sentinels = calloc(1, sizeof(*sentinels));
    if (sentinels) {
        sentinels->sqtt = sqtt;
        pthread_mutex_init(&sentinels->lock, NULL);
    }
    return sentinels;
}

static void sentinel_destroy(struct device *device, struct sentinel *sentinel)
{
    device->vk.DestroyFence(device->handle, sentinel->fence, device->own_allocator);
    device->vk.DestroyCommandPool(device->handle, sentinel->pool, device->own_allocator);
    free(sentinel);
}

void sentinels_destroy(struct sentinels *sentinels)
{
    struct device *device = sentinels->sqtt->device;
    uint64_t timeout_ns = DESTROY_TIMEOUT_NS;
    struct sentinel *sentinel, *next;
    LL_FOREACH_SAFE (sentinels->sent, sentinel, next) {
        if (device->vk.WaitForFences(device->handle, 1, &sentinel->fence, VK_TRUE, timeout_ns) !=
            VK_TIMEOUT) {
            sentinel_destroy(device, sentinel);
        } else {
            /* Its objects may not be destroyed while it is pending. */
            free(sentinel);
            timeout_ns = 0;
        }
    }
    pthread_mutex_destroy(&sentinels->lock);
    free(sentinels);
}

static VkResult record(struct sqtt_device *sqtt, const struct sentinel *sentinel,
                       VkCommandBuffer *commands)
{
    struct device *device = sqtt->device;
    VkResult result = device_allocate_command_buffer(device, sentinel->pool, commands);
    if (result != VK_SUCCESS)
        return result;

    VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    result = device->vk.BeginCommandBuffer(*commands, &begin);
    if (result != VK_SUCCESS)
        return result;
    anchors_plant(sqtt->anchors, *commands, sentinel->value);
    return device->vk.EndCommandBuffer(*commands);
}

static VkResult submit(struct sqtt_device *sqtt, struct queue *queue, struct sentinel *sentinel)
{
    struct device *device = sqtt->device;
    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = queue->family,
    };
    VkResult result =
        device->vk.CreateCommandPool(device->handle, &pool, device->own_allocator, &sentinel->pool);
    if (result != VK_SUCCESS)
        return result;

    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    result =
        device->vk.CreateFence(device->handle, &fence, device->own_allocator, &sentinel->fence);
    if (result != VK_SUCCESS)
        return result;

    VkCommandBuffer commands;
    result = record(sqtt, sentinel, &commands);
    if (result != VK_SUCCESS)
        return result;

    VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    return device->vk.QueueSubmit(queue->handle, 1, &batch, sentinel->fence);
}

VkResult sentinels_send(struct sentinels *sentinels, struct queue *queue, uint32_t value)
{
    struct sentinel *sentinel = calloc(1, sizeof(*sentinel));
    if (!sentinel)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    sentinel->value = value;

    VkResult result = submit(sentinels->sqtt, queue, sentinel);
    if (result != VK_SUCCESS) {
        sentinel_destroy(queue->device, sentinel);
        return result;
    }
    pthread_mutex_lock(&sentinels->lock);
    LL_PREPEND(sentinels->sent, sentinel);
    pthread_mutex_unlock(&sentinels->lock);
    return VK_SUCCESS;
}

bool sentinels_reap(struct sentinels *sentinels, uint32_t value)
{
    struct device *device = sentinels->sqtt->device;
    bool left = false;

    pthread_mutex_lock(&sentinels->lock);
    for (struct sentinel **link = &sentinels->sent, *sentinel; (sentinel = *link);) {
        if (device->vk.GetFenceStatus(device->handle, sentinel->fence) == VK_NOT_READY) {
            left |= sentinel->value == value;
            link = &sentinel->next;
        } else {
            *link = sentinel->next;
            sentinel_destroy(device, sentinel);
        }
    }
    pthread_mutex_unlock(&sentinels->lock);
    return left;
}
