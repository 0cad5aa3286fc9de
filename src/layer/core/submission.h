/* SPDX-License-Identifier: MIT */
/* One call of vkQueueSubmit or vkQueueSubmit2, in one form. */
#pragma once

#include "device.h"
#include "recording.h"

/* One primary command buffer of a submission. */
struct execution {
    VkCommandBuffer handle;      /* the program's */
    struct recording *recording; /* NULL if unprobed; take a reference to keep it */
    const char *unrepeatable;    /* the command because of which it is unprobed, if any */
    uint32_t batch;
    /* It begins or ends in a suspended render pass, so no command buffer may be inserted on that
     * side. */
    bool starts_resumed, ends_suspended;
    /* The back end's choices for submission_forward_edited(); zero at first. */
    bool runs_original; /* submit the program's buffer, even if it has a twin */
    VkCommandBuffer insert_before, insert_after;
};

static inline bool execution_has_twin(const struct execution *execution)
{
    return execution->recording && execution->recording->handle != execution->handle;
}

struct submission {
    struct queue *queue;
    uint64_t number, frame; /* the device's, from 0 */
    uint32_t batch_count;
    const VkSubmitInfo *batches;   /* unless submit2 */
    const VkSubmitInfo2 *batches2; /* if submit2 */
    PFN_vkQueueSubmit2 submit2;
    VkFence fence;

    /* Filled for a back end only. */
    uint64_t start_ns; /* just before it was handed to the back end */
    struct execution *executions;
    size_t execution_count;
    /* False if a VkDeviceGroupSubmitInfo, which counts command buffers, cannot be extended. A
     * protected batch takes none either, but has no recordings. */
    bool takes_insertions;
};

const void *submission_batch_chain(const struct submission *submission, uint32_t batch);
uint32_t submission_batch_size(const struct submission *submission, uint32_t batch);
bool submission_batch_takes_insertions(const struct submission *submission, uint32_t batch);
VkCommandBuffer submission_command_buffer(const struct submission *submission, uint32_t batch,
                                          uint32_t index);

/* Calls down with the program's own arguments. */
VkResult submission_forward(const struct submission *submission);
/* The same with twins in place of the program's command buffers, and with each execution's
 * insertions. False, with nothing submitted, when out of memory. */
bool submission_forward_edited(const struct submission *submission, VkResult *result);
