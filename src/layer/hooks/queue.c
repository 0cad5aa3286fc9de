/* SPDX-License-Identifier: MIT */
/* Calls that use a queue. Each holds the queue's lock, so that a back end can borrow it.
 * vkDeviceWaitIdle needs no hook: no other queue call, and so no borrowing, may overlap it. */
#include "core/registry.h"
#include "hooks.h"
#include "objects/command_buffer.h"
#include "session/session.h"
#include "settings/settings.h"
#include "trigger/marks.h"

static struct queue *lock_queue(VkQueue handle)
{
    struct queue *queue = device_find_queue(device_of(handle), handle);
    pthread_mutex_lock(&queue->lock);
    return queue;
}

/* The label hooks also meet passive devices, whose queues are not known. */
static struct queue *lock_queue_if_known(VkQueue handle)
{
    return device_find_queue(device_of(handle), handle) ? lock_queue(handle) : NULL;
}

/* Before the submission: afterwards another thread may already be reusing its command buffers. */
static void gather_labels(const struct submission *submission)
{
    label_change_clear(&submission->queue->submitted_labels);
    for (uint32_t batch = 0; batch < submission->batch_count; batch++) {
        for (uint32_t i = 0; i < submission_batch_size(submission, batch); i++) {
            const struct command_buffer *buffer =
                command_buffer_of(submission_command_buffer(submission, batch, i));
            if (buffer)
                label_change_append(&submission->queue->submitted_labels, &buffer->labels);
        }
    }
}

static VkResult submit(struct submission *submission)
{
    struct queue *queue = submission->queue;
    bool follows_labels = queue->device->has_spanning_labels;
    if (follows_labels)
        gather_labels(submission);
    VkResult result = session_submit(queue->device->session, submission);
    if (follows_labels && result == VK_SUCCESS)
        label_change_apply(&queue->submitted_labels, &queue->command_labels);
    queue_give_back(queue);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueSubmit(VkQueue handle, uint32_t count,
                                                       const VkSubmitInfo *batches, VkFence fence)
{
    return submit(&(struct submission){
        .queue = lock_queue(handle), .batch_count = count, .batches = batches, .fence = fence});
}

#define QUEUE_SUBMIT_2(name)                                                                       \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_##name(VkQueue handle, uint32_t count,              \
                                                      const VkSubmitInfo2 *batches, VkFence fence) \
    {                                                                                              \
        struct queue *queue = lock_queue(handle);                                                  \
        return submit(&(struct submission){.queue = queue,                                         \
                                           .batch_count = count,                                   \
                                           .batches2 = batches,                                    \
                                           .submit2 = queue->device->vk.name,                      \
                                           .fence = fence});                                       \
    }
QUEUE_SUBMIT_2(QueueSubmit2)
QUEUE_SUBMIT_2(QueueSubmit2KHR)

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueuePresentKHR(VkQueue handle,
                                                           const VkPresentInfoKHR *info)
{
    struct queue *queue = lock_queue(handle);
    VkResult result = session_present(queue->device->session, queue, info);
    queue_give_back(queue);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueBindSparse(VkQueue handle, uint32_t count,
                                                           const VkBindSparseInfo *batches,
                                                           VkFence fence)
{
    struct queue *queue = lock_queue(handle);
    VkResult result = queue->device->vk.QueueBindSparse(handle, count, batches, fence);
    for (uint32_t i = 0; i < count; i++)
        session_check_frame_boundary(queue->device->session, queue, batches[i].pNext);
    queue_give_back(queue);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueWaitIdle(VkQueue handle)
{
    struct queue *queue = lock_queue(handle);
    VkResult result = queue->device->vk.QueueWaitIdle(handle);
    queue_give_back(queue);
    return result;
}

static void note_label(struct queue *queue, const char *text)
{
    unsigned marks = label_marks(text, queue->device->settings->frame_label);
    if (marks)
        session_queue_marks(queue->device->session, queue, marks);
}

static VKAPI_ATTR void VKAPI_CALL
hook_QueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct queue *queue = lock_queue_if_known(handle);
    device_of(handle)->vk.QueueBeginDebugUtilsLabelEXT(handle, label);
    if (queue) {
        const char *text = label->pLabelName ? label->pLabelName : "";
        note_label(queue, text);
        label_stack_push(&queue->labels, text);
        queue_give_back(queue);
    }
}

static VKAPI_ATTR void VKAPI_CALL
hook_QueueInsertDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct queue *queue = lock_queue_if_known(handle);
    device_of(handle)->vk.QueueInsertDebugUtilsLabelEXT(handle, label);
    if (queue) {
        note_label(queue, label->pLabelName ? label->pLabelName : "");
        queue_give_back(queue);
    }
}

static VKAPI_ATTR void VKAPI_CALL hook_QueueEndDebugUtilsLabelEXT(VkQueue handle)
{
    struct queue *queue = lock_queue_if_known(handle);
    device_of(handle)->vk.QueueEndDebugUtilsLabelEXT(handle);
    if (queue) {
        label_stack_pop(&queue->labels);
        queue_give_back(queue);
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                        const VkAllocationCallbacks *allocator, VkSwapchainKHR *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.CreateSwapchainKHR(handle, info, allocator, created);
    if (result == VK_SUCCESS && info->oldSwapchain)
        session_retire_swapchain(device->session, info->oldSwapchain, *created);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroySwapchainKHR(VkDevice handle,
                                                           VkSwapchainKHR swapchain,
                                                           const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    session_retire_swapchain(device->session, swapchain, VK_NULL_HANDLE);
    device->vk.DestroySwapchainKHR(handle, swapchain, allocator);
}

const struct hook queue_hooks[] = {
    HOOK(QueueSubmit),
    HOOK(QueueSubmit2),
    HOOK(QueueSubmit2KHR),
    HOOK(QueuePresentKHR),
    HOOK(QueueBindSparse),
    HOOK(QueueWaitIdle),
    HOOK(QueueBeginDebugUtilsLabelEXT),
    HOOK(QueueInsertDebugUtilsLabelEXT),
    HOOK(QueueEndDebugUtilsLabelEXT),
    HOOK(CreateSwapchainKHR),
    HOOK(DestroySwapchainKHR),
    {0},
};
