/* SPDX-License-Identifier: MIT */
#include "queue.h"

#include <stdlib.h>

#include "device.h"

static void add_queue(struct device *device, const VkDeviceQueueCreateInfo *info, uint32_t index,
                      bool by_flags)
{
    struct queue *queue = &device->queues[device->queue_count];
    *queue = (struct queue){
        .device = device,
        .family = info->queueFamilyIndex,
        .flags = device->families[info->queueFamilyIndex].queueFlags,
        .is_internally_synchronized = info->flags & QUEUE_CREATE_INTERNALLY_SYNCHRONIZED,
        .lock = BOUNDED_LOCK_INITIALIZER,
    };
    for (uint32_t i = 0; i < device->queue_count; i++)
        queue->index += device->queues[i].family == queue->family;
    device->queue_count++;

    if (by_flags) {
        const VkDeviceQueueInfo2 which = {
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
            .flags = info->flags,
            .queueFamilyIndex = queue->family,
            .queueIndex = index,
        };
        device->vk.GetDeviceQueue2(device->handle, &which, &queue->handle);
    } else {
        device->vk.GetDeviceQueue(device->handle, queue->family, index, &queue->handle);
    }
    device->set_loader_data(device->handle, queue->handle);
}

/* vkGetDeviceQueue may then not be used for that family, even for its plain queues. */
static bool family_has_flags(const VkDeviceCreateInfo *info, uint32_t family)
{
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        if (info->pQueueCreateInfos[i].queueFamilyIndex == family &&
            info->pQueueCreateInfos[i].flags)
            return true;
    }
    return false;
}

static void add_queues(struct device *device, const VkDeviceCreateInfo *info, bool with_flags)
{
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *group = &info->pQueueCreateInfos[i];
        if ((group->flags != 0) != with_flags)
            continue;
        for (uint32_t index = 0; index < group->queueCount; index++)
            add_queue(device, group, index, family_has_flags(info, group->queueFamilyIndex));
    }
}

bool queues_create(struct device *device, const VkDeviceCreateInfo *info)
{
    size_t total = 0;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        total += info->pQueueCreateInfos[i].queueCount;
    device->queues = calloc(total + 1, sizeof(*device->queues));
    if (!device->queues)
        return false;
    add_queues(device, info, false);
    add_queues(device, info, true);
    return true;
}

void queues_destroy(struct device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        label_stack_finish(&device->queues[i].labels);
        label_stack_finish(&device->queues[i].command_labels);
        object_name_set(&device->queues[i].name, NULL);
    }
    free(device->queues);
    device->queues = NULL;
    device->queue_count = 0;
}

bool queue_lock(struct queue *queue)
{
    if (queue->is_internally_synchronized)
        return bounded_lock_take(&queue->lock);
    /* Only a back end that has borrowed the queue can hold the lock, and the program's call must
     * not overlap its submit. Locking fails if this thread is the holder: a signal handler has then
     * called exit(), and the program is cleaning up. */
    return pthread_mutex_lock(&queue->lock.mutex) == 0;
}

void queue_enter_driver(struct queue *queue)
{
    /* The lock only serves to wait for a borrower. */
    if (!queue->is_internally_synchronized && queue_lock(queue))
        queue_unlock_for_driver(queue);
    else
        queue->calls_in_driver++;
}

bool queue_try_borrow(struct queue *queue)
{
    if (!bounded_lock_try(&queue->lock))
        return false;
    if (queue->is_internally_synchronized || queue->calls_in_driver == 0)
        return true;
    queue_unlock(queue);
    return false;
}
