/* SPDX-License-Identifier: MIT */
#include "scratch.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define COMMAND_BUFFERS_PER_FENCE 32
#define MIN_STAMPS 4096

static void drop_results(struct scratch *scratch, struct device *device)
{
    if (scratch->capacity > 0)
        host_buffer_destroy(device, &scratch->results);
    scratch->capacity = 0;
}

static void scratch_destroy(struct scratch *scratch, struct device *device)
{
    device->vk.DestroyCommandPool(device->handle, scratch->pool, NULL);
    device->vk.DestroyFence(device->handle, scratch->fence, NULL);
    drop_results(scratch, device);
    free(scratch->command_buffers.items);
    free(scratch);
}

static struct scratch *scratch_create(const struct queue *queue)
{
    struct device *device = queue->device;
    struct scratch *scratch = calloc(1, sizeof(*scratch));
    if (!scratch)
        return NULL;

    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = queue->family};
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (device->vk.CreateCommandPool(device->handle, &pool, NULL, &scratch->pool) != VK_SUCCESS) {
        free(scratch);
        return NULL;
    }
    if (device->vk.CreateFence(device->handle, &fence, NULL, &scratch->fence) != VK_SUCCESS) {
        scratch->fence = VK_NULL_HANDLE;
        scratch_destroy(scratch, device);
        return NULL;
    }
    return scratch;
}

/* Takes the oldest retired scratch, if both the GPU and the writer thread have done with it. */
static struct scratch *take_idle(struct scratch_ring *ring, struct device *device)
{
    struct scratch *oldest = ring->retired;
    if (!oldest || atomic_load(&oldest->readers) > 0 ||
        device->vk.GetFenceStatus(device->handle, oldest->fence) != VK_SUCCESS)
        return NULL;
    DL_DELETE(ring->retired, oldest);
    return oldest;
}

static struct scratch *next_scratch(struct scratch_ring *ring, const struct queue *queue)
{
    struct device *device = queue->device;
    struct scratch *scratch = take_idle(ring, device);
    if (!scratch)
        return scratch_create(queue);

    /* One spare is kept, and those left over from a backlog go. */
    struct scratch *spare = take_idle(ring, device), *surplus;
    while (spare && (surplus = take_idle(ring, device)))
        scratch_destroy(surplus, device);
    if (spare)
        DL_PREPEND(ring->retired, spare);

    if (device->vk.ResetFences(device->handle, 1, &scratch->fence) != VK_SUCCESS ||
        device->vk.ResetCommandPool(device->handle, scratch->pool, 0) != VK_SUCCESS) {
        scratch_destroy(scratch, device);
        return NULL;
    }
    scratch->used = scratch->used_command_buffers = 0;
    return scratch;
}

static bool is_full(const struct scratch *scratch, size_t stamps)
{
    return scratch->used_command_buffers >= COMMAND_BUFFERS_PER_FENCE ||
           (scratch->used > 0 && scratch->capacity - scratch->used < stamps);
}

struct scratch *scratch_ring_reserve(struct scratch_ring *ring, struct queue *queue, size_t stamps,
                                     size_t *first_stamp)
{
    struct device *device = queue->device;
    if (ring->current && is_full(ring->current, stamps)) {
        if (device->vk.QueueSubmit(queue->handle, 0, NULL, ring->current->fence) != VK_SUCCESS)
            return NULL;
        DL_APPEND(ring->retired, ring->current);
        ring->current = NULL;
    }
    if (!ring->current && !(ring->current = next_scratch(ring, queue)))
        return NULL;

    struct scratch *scratch = ring->current;
    if (scratch->capacity - scratch->used < stamps) {
        /* Twice the need, so that frames which grow a little do not each cost an allocation. */
        size_t capacity = MIN_STAMPS + 2 * stamps;
        drop_results(scratch, device);
        if (host_buffer_create(device, capacity * (VkDeviceSize)sizeof(struct stamp),
                               &scratch->results) != VK_SUCCESS)
            return NULL;
        scratch->capacity = capacity;
    }
    *first_stamp = scratch->used;
    if (stamps > 0)
        memset((struct stamp *)scratch->results.data + scratch->used, 0,
               stamps * sizeof(struct stamp));
    scratch->used += stamps;
    return scratch;
}

void scratch_ring_finish(struct scratch_ring *ring, struct device *device)
{
    struct scratch *scratch, *next;
    DL_FOREACH_SAFE (ring->retired, scratch, next)
        scratch_destroy(scratch, device);
    if (ring->current)
        scratch_destroy(ring->current, device);
}

VkCommandBuffer scratch_begin_commands(struct scratch *scratch, struct device *device)
{
    if (scratch->used_command_buffers == scratch->command_buffers.count) {
        VkCommandBuffer *added = ARRAY_PUSH(&scratch->command_buffers);
        if (!added)
            return VK_NULL_HANDLE;
        if (device_allocate_command_buffer(device, scratch->pool, added) != VK_SUCCESS) {
            scratch->command_buffers.count--;
            return VK_NULL_HANDLE;
        }
    }

    VkCommandBuffer commands = scratch->command_buffers.items[scratch->used_command_buffers++];
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return device->vk.BeginCommandBuffer(commands, &info) == VK_SUCCESS ? commands : VK_NULL_HANDLE;
}
