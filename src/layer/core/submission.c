/* SPDX-License-Identifier: MIT */
#include "submission.h"

#include <stdlib.h>

#define FIRST_DEVICE 1u /* as a mask */

const void *submission_batch_chain(const struct submission *submission, uint32_t batch)
{
    return submission->submit2 ? submission->batches2[batch].pNext
                               : submission->batches[batch].pNext;
}

uint32_t submission_batch_size(const struct submission *submission, uint32_t batch)
{
    return submission->submit2 ? submission->batches2[batch].commandBufferInfoCount
                               : submission->batches[batch].commandBufferCount;
}

VkCommandBuffer submission_command_buffer(const struct submission *submission, uint32_t batch,
                                          uint32_t index)
{
    return submission->submit2
               ? submission->batches2[batch].pCommandBufferInfos[index].commandBuffer
               : submission->batches[batch].pCommandBuffers[index];
}

static const VkDeviceGroupSubmitInfo *device_group_of(const struct submission *submission,
                                                      uint32_t batch)
{
    return submission->submit2 ? NULL
                               : chain_find(submission->batches[batch].pNext,
                                            VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

bool submission_batch_takes_insertions(const struct submission *submission, uint32_t batch)
{
    const VkDeviceGroupSubmitInfo *group = device_group_of(submission, batch);
    if (!group)
        return true;
    for (uint32_t i = 0; i < group->commandBufferCount; i++) {
        if (group->pCommandBufferDeviceMasks[i] != FIRST_DEVICE)
            return false;
    }
    return true;
}

VkResult submission_forward(const struct submission *submission)
{
    const struct queue *queue = submission->queue;
    if (submission->submit2) {
        return submission->submit2(queue->handle, submission->batch_count, submission->batches2,
                                   submission->fence);
    }
    return queue->device->vk.QueueSubmit(queue->handle, submission->batch_count,
                                         submission->batches, submission->fence);
}

static VkCommandBuffer chosen_handle(const struct execution *execution)
{
    return execution->recording && !execution->runs_original ? execution->recording->handle
                                                             : execution->handle;
}

static void copy_batches(const struct submission *submission, VkSubmitInfo *batches,
                         VkCommandBuffer *next)
{
    const struct execution *execution = submission->executions;
    for (uint32_t i = 0; i < submission->batch_count; i++) {
        batches[i] = submission->batches[i];
        batches[i].pCommandBuffers = next;
        for (uint32_t n = 0; n < batches[i].commandBufferCount; n++, execution++) {
            if (execution->insert_before)
                *next++ = execution->insert_before;
            *next++ = chosen_handle(execution);
            if (execution->insert_after)
                *next++ = execution->insert_after;
        }
        batches[i].commandBufferCount = (uint32_t)(next - batches[i].pCommandBuffers);
    }
}

static void copy_batches2(const struct submission *submission, VkSubmitInfo2 *batches,
                          VkCommandBufferSubmitInfo *next)
{
    const struct execution *execution = submission->executions;
    for (uint32_t i = 0; i < submission->batch_count; i++) {
        batches[i] = submission->batches2[i];
        batches[i].pCommandBufferInfos = next;
        for (uint32_t n = 0; n < batches[i].commandBufferInfoCount; n++, execution++) {
            const VkCommandBufferSubmitInfo *own = &submission->batches2[i].pCommandBufferInfos[n];
            if (execution->insert_before) {
                *next++ = (VkCommandBufferSubmitInfo){.sType = own->sType,
                                                      .commandBuffer = execution->insert_before,
                                                      .deviceMask = own->deviceMask};
            }
            *next = *own;
            next++->commandBuffer = chosen_handle(execution);
            if (execution->insert_after) {
                *next++ = (VkCommandBufferSubmitInfo){.sType = own->sType,
                                                      .commandBuffer = execution->insert_after,
                                                      .deviceMask = own->deviceMask};
            }
        }
        batches[i].commandBufferInfoCount = (uint32_t)(next - batches[i].pCommandBufferInfos);
    }
}

/* A device group's structure has a mask for each command buffer, and so must grow with its batch.
 */
static bool needs_more_masks(const struct submission *copy, uint32_t batch)
{
    const VkDeviceGroupSubmitInfo *group = device_group_of(copy, batch);
    return group && group->commandBufferCount != submission_batch_size(copy, batch);
}

static bool forward_copy(const struct submission *copy, VkSubmitInfo *batches, VkResult *result)
{
    size_t groups = 0, mask_count = 3 * copy->execution_count + 1;
    for (uint32_t i = 0; i < copy->batch_count; i++)
        groups += needs_more_masks(copy, i);
    if (groups == 0) {
        *result = submission_forward(copy);
        return true;
    }

    struct chain_edit edit = {0};
    uint32_t *masks = reallocarray(NULL, mask_count, sizeof(*masks));
    bool has_memory = masks != NULL;
    if (has_memory) {
        for (size_t i = 0; i < mask_count; i++)
            masks[i] = FIRST_DEVICE;
        for (uint32_t i = 0; has_memory && i < copy->batch_count; i++) {
            if (!needs_more_masks(copy, i))
                continue;
            edit.head = &batches[i].pNext;
            VkDeviceGroupSubmitInfo *group =
                chain_edit_find(&edit, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
            has_memory = group != NULL;
            if (group) {
                group->commandBufferCount = batches[i].commandBufferCount;
                group->pCommandBufferDeviceMasks = masks;
            }
        }
    }
    if (has_memory)
        *result = submission_forward(copy);
    chain_edit_finish(&edit);
    free(masks);
    return has_memory;
}

static bool has_edits(const struct submission *submission)
{
    for (size_t i = 0; i < submission->execution_count; i++) {
        const struct execution *execution = &submission->executions[i];
        if (execution->insert_before || execution->insert_after ||
            chosen_handle(execution) != execution->handle)
            return true;
    }
    return false;
}

bool submission_forward_edited(const struct submission *submission, VkResult *result)
{
    if (!has_edits(submission)) {
        *result = submission_forward(submission);
        return true;
    }
    bool is_2 = submission->submit2 != NULL;
    void *batches = reallocarray(NULL, submission->batch_count + 1,
                                 is_2 ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo));
    void *buffers =
        reallocarray(NULL, 3 * submission->execution_count + 1,
                     is_2 ? sizeof(VkCommandBufferSubmitInfo) : sizeof(VkCommandBuffer));
    bool has_memory = batches && buffers;
    if (has_memory) {
        struct submission copy = *submission;
        if (is_2)
            copy_batches2(submission, batches, buffers);
        else
            copy_batches(submission, batches, buffers);
        copy.batches = batches;
        copy.batches2 = batches;
        has_memory = forward_copy(&copy, batches, result);
    }
    free(batches);
    free(buffers);
    return has_memory;
}
