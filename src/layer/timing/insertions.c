/* SPDX-License-Identifier: MIT */
/* A chain is a sequence of executions that a suspended render pass joins; nothing can be inserted
 * inside it. A segment is a sequence of chains in one batch that uses no query twice. Each segment
 * gets one command buffer before it and one after, so the program's own still follow each other
 * directly. */
#include "insertions.h"

#include "timing_device.h"

struct plan {
    struct submission *submission;
    struct device *device;
    struct timing_device *timing;
    uint32_t queue, serial;
    struct scratch *scratch;
    struct timed_execution *executions;
    size_t first_stamp;  /* in the scratch */
    size_t last_stamped; /* the last execution that has queries */
    bool is_contested;   /* some of its queries are pending on another queue */
};

_Static_assert(sizeof(struct invocations) == sizeof(struct stamp), "they share a buffer");

size_t insertions_result_count(const struct recording *primary)
{
    return (size_t)queries_stamp_count(queries_of(primary)) + invocations_result_count(primary);
}

const struct invocations *collection_invocations(const struct collection *collection,
                                                 const struct timed_execution *execution)
{
    return (const struct invocations *)(collection->stamps + execution->first_stamp +
                                        queries_stamp_count(queries_of(execution->recording)));
}

static bool has_results(const struct execution *execution)
{
    return execution->recording && insertions_result_count(execution->recording) > 0;
}

/* The recordings whose queries a primary uses: itself at 0, and at `index` up to runs.count a
 * secondary. NULL for one that is not for simultaneous use, or that came up before. */
static struct queries *shared_queries(const struct recording *primary, size_t index)
{
    const struct recording *recording = primary;
    if (index > 0) {
        const struct secondary_execution *run = &queries_of(primary)->runs.items[index - 1];
        if (!run->is_first)
            return NULL;
        recording = run->recording;
    }
    struct queries *queries = queries_of(recording);
    return recording_is_simultaneous(recording) && queries->own_stamps > 0 ? queries : NULL;
}

static void note_queue_use(struct plan *plan, struct queue_use *uses)
{
    for (uint32_t other = 0; other < plan->device->queue_count; other++) {
        if (other != plan->queue && uses[other].last != 0 &&
            serial_is_pending(plan->timing, other, uses[other].last)) {
            atomic_store(&uses[other].last_contested, uses[other].last);
            atomic_store(&uses[plan->queue].last_contested, plan->serial);
            plan->is_contested = true;
        }
    }
    uses[plan->queue].last = plan->serial;
}

bool results_are_contested(const struct recording *primary, uint32_t queue, uint32_t serial)
{
    for (size_t i = 0; i <= queries_of(primary)->runs.count; i++) {
        const struct queries *queries = shared_queries(primary, i);
        if (!queries || !queries->queue_uses)
            continue;
        uint32_t contested = atomic_load(&queries->queue_uses[queue].last_contested);
        if (contested != 0 && !serial_is_after(serial, contested))
            return true;
    }
    return false;
}

/* Marks the queries of executions [first, end) as used by a new chain. Returns the latest earlier
 * chain that used any of them. */
static uint64_t claim_queries(struct plan *plan, size_t first, size_t end)
{
    uint64_t chain = ++plan->timing->chain_count, previous = 0;
    bool repeats = false;
    for (size_t i = first; i < end; i++) {
        const struct recording *primary = plan->submission->executions[i].recording;
        for (size_t j = 0; primary && j <= queries_of(primary)->runs.count; j++) {
            struct queries *queries = shared_queries(primary, j);
            if (!queries)
                continue;
            if (queries->last_chain == chain)
                repeats = true;
            else if (queries->last_chain > previous)
                previous = queries->last_chain;
            queries->last_chain = chain;
            if (queries->queue_uses)
                note_queue_use(plan, queries->queue_uses);
        }
    }
    /* No reset can stand inside a chain, so one that would write a query twice goes untimed. */
    for (size_t i = first; repeats && i < end; i++) {
        plan->submission->executions[i].runs_original = true;
        if (!plan->executions[i].gap)
            plan->executions[i].gap = GAP_SIMULTANEOUS;
    }
    return previous;
}

static bool insert_resets(struct plan *plan, size_t first, size_t end)
{
    struct execution *executions = plan->submission->executions;
    VkCommandBuffer commands = scratch_begin_commands(plan->scratch, plan->device);
    if (!commands)
        return false;
    /* The batch may wait for the other queue only at a late pipeline stage. If the reset ran before
     * that, the other queue's copy would wait for the query to be written again, while this batch
     * waits for that queue: a deadlock. */
    if (plan->is_contested)
        wait_for_earlier_commands(plan->device, commands);
    for (size_t i = first; i < end; i++) {
        if (executions[i].recording)
            queries_reset(executions[i].recording, commands);
    }
    executions[first].insert_before = commands;
    return plan->device->vk.EndCommandBuffer(commands) == VK_SUCCESS;
}

static bool insert_copies(struct plan *plan, size_t first, size_t end, bool reports_end)
{
    struct execution *executions = plan->submission->executions;
    VkCommandBuffer commands = scratch_begin_commands(plan->scratch, plan->device);
    if (!commands)
        return false;
    for (size_t i = first; i < end; i++) {
        if (plan->executions[i].gap)
            continue;
        VkDeviceSize stamp = plan->first_stamp + plan->executions[i].first_stamp;
        const struct recording *primary = executions[i].recording;
        VkBuffer buffer = plan->scratch->results->buffer.handle;
        queries_collect(primary, commands, buffer, stamp * sizeof(struct stamp));
        stamp += queries_stamp_count(queries_of(primary));
        invocations_collect(primary, commands, buffer, stamp * sizeof(struct stamp));
    }
    queries_publish_transfers(plan->device, commands);
    if (reports_end) {
        plan->device->vk.CmdFillBuffer(commands, plan->timing->progress.handle,
                                       plan->queue * sizeof(uint32_t), sizeof(uint32_t),
                                       plan->serial);
        queries_publish_transfers(plan->device, commands);
    }
    executions[end - 1].insert_after = commands;
    return plan->device->vk.EndCommandBuffer(commands) == VK_SUCCESS;
}

static bool surround_segment(struct plan *plan, size_t first, size_t end)
{
    bool is_needed = false;
    for (size_t i = first; i < end; i++)
        is_needed |= has_results(&plan->submission->executions[i]);
    return !is_needed || (insert_resets(plan, first, end) &&
                          insert_copies(plan, first, end, plan->last_stamped < end));
}

static bool surround_segments(struct plan *plan)
{
    const struct execution *executions = plan->submission->executions;
    size_t count = plan->submission->execution_count, segment = 0;
    uint64_t segment_chain = plan->timing->chain_count + 1;

    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count; end++) {
            if (!executions[end - 1].ends_suspended && !executions[end].starts_resumed)
                break;
        }
        if (claim_queries(plan, first, end) >= segment_chain ||
            executions[first].batch != executions[segment].batch) {
            if (!surround_segment(plan, segment, first))
                return false;
            segment = first;
            segment_chain = plan->timing->chain_count;
        }
    }
    return surround_segment(plan, segment, count);
}

enum gap submit_with_insertions(struct submission *submission, struct timed_execution *executions,
                                size_t stamp_count, struct collection *collection, VkResult *result)
{
    struct device *device = submission->queue->device;
    struct timing_device *timing = timing_device_of(device);
    struct timing_queue *queue = &timing->queues[queue_number(submission->queue)];
    struct plan plan = {
        .submission = submission,
        .device = device,
        .timing = timing,
        .queue = queue_number(submission->queue),
        .serial = queue->last_serial + 1,
        .executions = executions,
    };
    for (size_t i = 0; i < submission->execution_count; i++) {
        if (has_results(&submission->executions[i]))
            plan.last_stamped = i;
    }
    plan.scratch =
        scratch_ring_reserve(&queue->scratch, submission->queue, stamp_count, &plan.first_stamp);
    if (!plan.scratch)
        return GAP_NO_MEMORY;

    pthread_mutex_lock(&timing->lock);
    bool planned = surround_segments(&plan);
    pthread_mutex_unlock(&timing->lock);
    if (!planned && plan.scratch->used_command_buffers == SCRATCH_MAX_COMMAND_BUFFERS)
        return GAP_BACKLOG;
    if (!planned || !submission_forward_edited(submission, result))
        return GAP_NO_MEMORY;

    queue->last_serial = plan.serial;
    atomic_fetch_add(&plan.scratch->results->readers, 1);
    *collection = (struct collection){
        .results = plan.scratch->results,
        .stamps = (struct stamp *)plan.scratch->results->buffer.data + plan.first_stamp,
        .serial = plan.serial,
    };
    return GAP_NONE;
}
