/* SPDX-License-Identifier: MIT */
/* Calls that use a queue. core/queue.h says how they are kept apart from a back end's. */
#include <stdlib.h>

#include "core/registry.h"
#include "hooks.h"
#include "objects/command_buffer.h"
#include "objects/targets.h"
#include "session/session.h"
#include "settings/settings.h"
#include "trigger/marks.h"

static struct queue *queue_of(VkQueue handle)
{
    return device_find_queue(device_of(handle), handle);
}

static void gather_labels(const struct submission *submission, struct label_change *change)
{
    for (uint32_t batch = 0; batch < submission->batch_count; batch++) {
        for (uint32_t i = 0; i < submission_batch_size(submission, batch); i++) {
            const struct command_buffer *buffer =
                command_buffer_of(submission_command_buffer(submission, batch, i));
            if (buffer)
                label_change_append(change, &buffer->labels);
        }
    }
}

static VkResult submit(struct submission *submission)
{
    struct queue *queue = submission->queue;
    if (!queue_lock(queue)) {
        session_note_missed_submit(queue->device->session);
        return submission_forward(submission);
    }

    /* Before the submission: afterwards another thread may be reusing its command buffers. */
    struct label_change labels = {0};
    bool follows_labels = queue->device->has_spanning_labels;
    if (follows_labels)
        gather_labels(submission, &labels);

    VkResult result;
    bool is_locked = true;
    if (session_submit(queue->device->session, submission, &result)) {
        queue->captured_submits++;
    } else {
        queue_unlock_for_driver(queue);
        result = submission_forward(submission);
        queue_back_from_driver(queue);
        is_locked = follows_labels && queue_lock(queue);
    }
    if (is_locked) {
        if (follows_labels && result == VK_SUCCESS) {
            label_stack_shed(&queue->command_labels);
            label_change_apply(&labels, &queue->command_labels);
        }
        queue_unlock(queue);
    }
    free(labels.begun.items);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueSubmit(VkQueue handle, uint32_t count,
                                                       const VkSubmitInfo *batches, VkFence fence)
{
    return submit(&(struct submission){
        .queue = queue_of(handle), .batch_count = count, .batches = batches, .fence = fence});
}

#define QUEUE_SUBMIT_2(name)                                                                       \
    static VKAPI_ATTR VkResult VKAPI_CALL hook_##name(VkQueue handle, uint32_t count,              \
                                                      const VkSubmitInfo2 *batches, VkFence fence) \
    {                                                                                              \
        struct queue *queue = queue_of(handle);                                                    \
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
    struct queue *queue = queue_of(handle);
    struct device *device = queue->device;
    if (queue_lock(queue)) {
        session_before_present(device->session, queue, info);
        queue_unlock(queue);
    }
    queue_enter_driver(queue);
    uint64_t start_ns = cpu_log_now(&device->cpu_log);
    VkResult result = device->vk.QueuePresentKHR(handle, info);
    cpu_log_call(&device->cpu_log, CPU_CALL_PRESENT, start_ns, 0);
    queue_back_from_driver(queue);

    /* The frame ends afterwards, so that the swapchain's own blit stays in it. */
    if (queue_lock(queue)) {
        session_after_present(device->session, queue, info);
        queue_unlock(queue);
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueBindSparse(VkQueue handle, uint32_t count,
                                                           const VkBindSparseInfo *batches,
                                                           VkFence fence)
{
    struct queue *queue = queue_of(handle);
    queue_enter_driver(queue);
    uint64_t start_ns = cpu_log_now(&queue->device->cpu_log);
    VkResult result = queue->device->vk.QueueBindSparse(handle, count, batches, fence);
    cpu_log_call(&queue->device->cpu_log, CPU_CALL_BIND_SPARSE, start_ns, 0);
    queue_back_from_driver(queue);
    if (queue_lock(queue)) {
        for (uint32_t i = 0; i < count; i++)
            session_check_frame_boundary(queue->device->session, queue, batches[i].pNext);
        queue_unlock(queue);
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueWaitIdle(VkQueue handle)
{
    struct queue *queue = queue_of(handle);
    queue_enter_driver(queue);
    uint64_t start_ns = cpu_log_now(&queue->device->cpu_log);
    unsigned submits = queue->captured_submits;
    VkResult result = queue->device->vk.QueueWaitIdle(handle);
    queue->awaited_submits = submits;
    cpu_log_call(&queue->device->cpu_log, CPU_CALL_WAIT_IDLE, start_ns, 0);
    queue_back_from_driver(queue);
    return result;
}

/* It uses every queue. A call on an internally synchronized one may overlap it, and must then not
 * borrow the others. */
static VKAPI_ATTR VkResult VKAPI_CALL hook_DeviceWaitIdle(VkDevice handle)
{
    struct device *device = device_of(handle);
    for (uint32_t i = 0; i < device->queue_count; i++)
        queue_enter_driver(&device->queues[i]);
    uint64_t start_ns = cpu_log_now(&device->cpu_log);
    VkResult result = device->vk.DeviceWaitIdle(handle);
    cpu_log_call(&device->cpu_log, CPU_CALL_WAIT_IDLE, start_ns, 0);
    for (struct queue *queue = device->queues; queue < device->queues + device->queue_count;
         queue++) {
        /* An internally synchronized queue may have taken more work meanwhile. */
        if (!queue->is_internally_synchronized)
            queue->awaited_submits = queue->captured_submits;
        queue_back_from_driver(queue);
    }
    return result;
}

/* The label hooks also meet passive devices, whose queues are not known. NULL unless locked. */
static struct queue *lock_for_label(VkQueue handle)
{
    struct queue *queue = queue_of(handle);
    return queue && queue_lock(queue) ? queue : NULL;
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
    struct queue *queue = lock_for_label(handle);
    device_of(handle)->vk.QueueBeginDebugUtilsLabelEXT(handle, label);
    if (queue) {
        const char *text = label->pLabelName ? label->pLabelName : "";
        note_label(queue, text);
        label_stack_push(&queue->labels, text);
        queue_unlock(queue);
    }
}

static VKAPI_ATTR void VKAPI_CALL
hook_QueueInsertDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct queue *queue = lock_for_label(handle);
    device_of(handle)->vk.QueueInsertDebugUtilsLabelEXT(handle, label);
    if (queue) {
        note_label(queue, label->pLabelName ? label->pLabelName : "");
        queue_unlock(queue);
    }
}

static VKAPI_ATTR void VKAPI_CALL hook_QueueEndDebugUtilsLabelEXT(VkQueue handle)
{
    struct queue *queue = lock_for_label(handle);
    device_of(handle)->vk.QueueEndDebugUtilsLabelEXT(handle);
    if (queue) {
        label_stack_pop(&queue->labels);
        queue_unlock(queue);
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
    targets_remove_swapchain(device, swapchain);
    device->vk.DestroySwapchainKHR(handle, swapchain, allocator);
}

const struct hook queue_hooks[] = {
    TABLED_HOOK(QueueSubmit),
    TABLED_HOOK(QueueSubmit2),
    TABLED_HOOK(QueueSubmit2KHR),
    TABLED_HOOK(QueuePresentKHR),
    TABLED_HOOK(QueueBindSparse),
    TABLED_HOOK(QueueWaitIdle),
    TABLED_HOOK(DeviceWaitIdle),
    HOOK(QueueBeginDebugUtilsLabelEXT),
    HOOK(QueueInsertDebugUtilsLabelEXT),
    HOOK(QueueEndDebugUtilsLabelEXT),
    TABLED_HOOK(CreateSwapchainKHR),
    TABLED_HOOK(DestroySwapchainKHR),
    {0},
};
