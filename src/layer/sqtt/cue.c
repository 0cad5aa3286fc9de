/* SPDX-License-Identifier: MIT */
#include "cue.h"

#include <stdlib.h>
#include <utlist.h>

#include "anchors.h"

/* Each has its own pool, so that nothing stays allocated and any thread can free it. */
struct cue {
    VkCommandPool pool;
    VkFence fence;
    uint32_t value;
    struct cue *next;
};

struct cues {
    struct sqtt_device *sqtt;
    pthread_mutex_t lock;
    struct cue *sent;
};

struct cues *cues_create(struct sqtt_device *sqtt)
{
    struct cues *cues = calloc(1, sizeof(*cues));
    if (cues) {
        cues->sqtt = sqtt;
        pthread_mutex_init(&cues->lock, NULL);
    }
    return cues;
}

static void cue_destroy(struct device *device, struct cue *cue)
{
    device->vk.DestroyFence(device->handle, cue->fence, NULL);
    device->vk.DestroyCommandPool(device->handle, cue->pool, NULL);
    free(cue);
}

void cues_destroy(struct cues *cues)
{
    struct device *device = cues->sqtt->device;
    struct cue *cue, *next;
    LL_FOREACH_SAFE (cues->sent, cue, next) {
        device->vk.WaitForFences(device->handle, 1, &cue->fence, VK_TRUE, UINT64_MAX);
        cue_destroy(device, cue);
    }
    pthread_mutex_destroy(&cues->lock);
    free(cues);
}

static VkResult record(struct sqtt_device *sqtt, const struct cue *cue, VkCommandBuffer *commands)
{
    struct device *device = sqtt->device;
    VkResult result = device_allocate_command_buffer(device, cue->pool, commands);
    if (result != VK_SUCCESS)
        return result;

    VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    result = device->vk.BeginCommandBuffer(*commands, &begin);
    if (result != VK_SUCCESS)
        return result;
    anchors_plant(sqtt->anchors, *commands, cue->value);
    return device->vk.EndCommandBuffer(*commands);
}

static VkResult submit(struct sqtt_device *sqtt, struct queue *queue, struct cue *cue)
{
    struct device *device = sqtt->device;
    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = queue->family,
    };
    VkResult result = device->vk.CreateCommandPool(device->handle, &pool, NULL, &cue->pool);
    if (result != VK_SUCCESS)
        return result;

    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    result = device->vk.CreateFence(device->handle, &fence, NULL, &cue->fence);
    if (result != VK_SUCCESS)
        return result;

    VkCommandBuffer commands;
    result = record(sqtt, cue, &commands);
    if (result != VK_SUCCESS)
        return result;

    VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    return device->vk.QueueSubmit(queue->handle, 1, &batch, cue->fence);
}

VkResult cues_send(struct cues *cues, struct queue *queue, uint32_t value)
{
    struct cue *cue = calloc(1, sizeof(*cue));
    if (!cue)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    cue->value = value;

    VkResult result = submit(cues->sqtt, queue, cue);
    if (result != VK_SUCCESS) {
        cue_destroy(queue->device, cue);
        return result;
    }
    pthread_mutex_lock(&cues->lock);
    LL_PREPEND(cues->sent, cue);
    pthread_mutex_unlock(&cues->lock);
    return VK_SUCCESS;
}

bool cues_reap(struct cues *cues, uint32_t value)
{
    struct device *device = cues->sqtt->device;
    bool left = false;

    pthread_mutex_lock(&cues->lock);
    for (struct cue **link = &cues->sent, *cue; (cue = *link);) {
        if (device->vk.GetFenceStatus(device->handle, cue->fence) == VK_NOT_READY) {
            left |= cue->value == value;
            link = &cue->next;
        } else {
            *link = cue->next;
            cue_destroy(device, cue);
        }
    }
    pthread_mutex_unlock(&cues->lock);
    return left;
}
