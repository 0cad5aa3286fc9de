/* SPDX-License-Identifier: MIT */
#include "scratch.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define COMMAND_BUFFERS_PER_FENCE 32
#define MIN_STAMPS 4096
#define SPARE_RESULT_BUFFERS 2

static void results_destroy(struct result_buffer *results, struct device *device)
{
    if (results)
        host_buffer_destroy(device, &results->buffer);
    free(results);
}

static struct result_buffer *results_create(struct device *device, size_t stamps)
{
    struct result_buffer *results = calloc(1, sizeof(*results));
    if (!results)
        return NULL;
    /* Twice the need, so that frames which grow a little do not each cost an allocation. */
    results->capacity = MIN_STAMPS + 2 * stamps;
    if (host_buffer_create(device, results->capacity * (VkDeviceSize)sizeof(struct stamp),
                           &results->buffer) == VK_SUCCESS)
        return results;
    free(results);
    return NULL;
}

/* Takes the oldest written results, if the worker thread has done with them. */
static struct result_buffer *take_read(struct scratch_ring *ring)
{
    struct result_buffer *oldest = ring->written;
    if (!oldest || atomic_load(&oldest->readers) > 0)
        return NULL;
    DL_DELETE(ring->written, oldest);
    oldest->used = 0;
    return oldest;
}

static struct result_buffer *next_results(struct scratch_ring *ring, struct device *device,
                                          size_t stamps)
{
    struct result_buffer *results;
    while ((results = take_read(ring)) && results->capacity < stamps)
        results_destroy(results, device);
    return results ? results : results_create(device, stamps);
}

static void drop_surplus_results(struct scratch_ring *ring, struct device *device)
{
    size_t read = 0;
    for (const struct result_buffer *results = ring->written;
         results && atomic_load(&results->readers) == 0; results = results->next)
        read++;
    for (; read > SPARE_RESULT_BUFFERS; read--)
        results_destroy(take_read(ring), device);
}

static void scratch_destroy(struct scratch *scratch, struct device *device)
{
    device->vk.DestroyCommandPool(device->handle, scratch->pool, device->own_allocator);
    device->vk.DestroyFence(device->handle, scratch->fence, device->own_allocator);
    results_destroy(scratch->results, device);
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
    if (device->vk.CreateCommandPool(device->handle, &pool, device->own_allocator,
                                     &scratch->pool) != VK_SUCCESS) {
        free(scratch);
        return NULL;
    }
    if (device->vk.CreateFence(device->handle, &fence, device->own_allocator, &scratch->fence) !=
        VK_SUCCESS) {
        scratch->fence = VK_NULL_HANDLE;
        scratch_destroy(scratch, device);
        return NULL;
    }
    return scratch;
}

/* Takes the oldest retired scratch, if the GPU has done with it. */
static struct scratch *take_idle(struct scratch_ring *ring, struct device *device)
{
    struct scratch *oldest = ring->retired;
    if (!oldest || device->vk.GetFenceStatus(device->handle, oldest->fence) != VK_SUCCESS)
        return NULL;
    DL_DELETE(ring->retired, oldest);
    ring->retired_command_buffers -= oldest->used_command_buffers;
    oldest->used_command_buffers = 0;
    if (oldest->results)
        DL_APPEND(ring->written, oldest->results);
    oldest->results = NULL;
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
    drop_surplus_results(ring, device);

    if (device->vk.ResetFences(device->handle, 1, &scratch->fence) != VK_SUCCESS ||
        device->vk.ResetCommandPool(device->handle, scratch->pool, 0) != VK_SUCCESS) {
        scratch_destroy(scratch, device);
        return NULL;
    }
    return scratch;
}

static bool is_full(const struct scratch *scratch, size_t stamps)
{
    return scratch->used_command_buffers >= COMMAND_BUFFERS_PER_FENCE ||
           (scratch->results && scratch->results->capacity - scratch->results->used < stamps);
}

bool scratch_ring_is_backlogged(const struct scratch_ring *ring, const struct device *device)
{
    return ring->retired_command_buffers >= SCRATCH_MAX_COMMAND_BUFFERS &&
           device->vk.GetFenceStatus(device->handle, ring->retired->fence) != VK_SUCCESS;
}

struct scratch *scratch_ring_reserve(struct scratch_ring *ring, struct queue *queue, size_t stamps,
                                     size_t *first_stamp)
{
    struct device *device = queue->device;
    if (ring->current && is_full(ring->current, stamps)) {
        if (device->vk.QueueSubmit(queue->handle, 0, NULL, ring->current->fence) != VK_SUCCESS)
            return NULL;
        DL_APPEND(ring->retired, ring->current);
        ring->retired_command_buffers += ring->current->used_command_buffers;
        ring->current = NULL;
    }
    if (!ring->current && !(ring->current = next_scratch(ring, queue)))
        return NULL;

    struct scratch *scratch = ring->current;
    if (stamps == 0)
        return scratch;
    if (!scratch->results && !(scratch->results = next_results(ring, device, stamps)))
        return NULL;
    *first_stamp = scratch->results->used;
    memset((struct stamp *)scratch->results->buffer.data + *first_stamp, 0,
           stamps * sizeof(struct stamp));
    scratch->results->used += stamps;
    return scratch;
}

void scratch_ring_finish(struct scratch_ring *ring, struct device *device)
{
    struct scratch *scratch, *next;
    DL_FOREACH_SAFE (ring->retired, scratch, next)
        scratch_destroy(scratch, device);
    if (ring->current)
        scratch_destroy(ring->current, device);
    struct result_buffer *results, *later;
    DL_FOREACH_SAFE (ring->written, results, later)
        results_destroy(results, device);
}

VkCommandBuffer scratch_begin_commands(struct scratch *scratch, struct device *device)
{
    if (scratch->used_command_buffers == SCRATCH_MAX_COMMAND_BUFFERS)
        return VK_NULL_HANDLE;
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
