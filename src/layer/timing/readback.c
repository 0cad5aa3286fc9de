/* SPDX-License-Identifier: MIT */
#include "readback.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host_reads.h"
#include "timing_device.h"
#include "util/clock.h"
#include "util/macros.h"

#define MAX_BACKLOG_BYTES ((size_t)128 << 20)
/* An allowance for a submission's share of its result buffer. */
#define RESULTS_SHARE_BYTES 8192
/* A stamp's results, its query, and one command of the log. */
#define BYTES_PER_STAMP (3 * sizeof(struct stamp) + sizeof(struct command))

static struct timing_queue *timing_queue_of(const struct queue *queue)
{
    return &timing_device_of(queue->device)->queues[queue_number(queue)];
}

bool readbacks_are_backlogged(const struct submission *submission)
{
    const struct queue *queue = submission->queue;
    return atomic_load(&timing_device_of(queue->device)->backlog_bytes) > MAX_BACKLOG_BYTES ||
           (!host_reads_serve(submission) &&
            scratch_ring_is_backlogged(&timing_queue_of(queue)->scratch, queue->device));
}

/* NULL when out of memory. */
static char *name_queue(const struct queue *queue)
{
    char name[NAME_MAX_SIZE];
    const char *kind = queue->flags & VK_QUEUE_GRAPHICS_BIT  ? "graphics"
                       : queue->flags & VK_QUEUE_COMPUTE_BIT ? "compute"
                                                             : "transfer";
    if (!object_name_get(&queue->name, name))
        snprintf(name, sizeof(name), "%s%u.%u", kind, queue->family, queue->index);
    return strdup(name);
}

static void add_to_backlog(struct readback *readback, size_t size_bytes)
{
    readback->size_bytes += size_bytes;
    atomic_fetch_add(&timing_device_of(readback->queue->device)->backlog_bytes, size_bytes);
}

/* With room for `stamp_count` host stamps if the host reads them. */
static struct readback *readback_create(const struct submission *submission, size_t execution_count,
                                        size_t stamp_count, bool host_reads)
{
    struct label_path *labels = &timing_queue_of(submission->queue)->label_path;
    label_path_update(labels, &submission->queue->labels);
    size_t label_size = labels->length + 1;
    size_t labels_at = sizeof(struct readback) + execution_count * sizeof(struct timed_execution);
    size_t stamps_at = (size_t)align_up(labels_at + label_size, sizeof(uint64_t));
    size_t used_bytes = stamps_at + (host_reads ? stamp_count * sizeof(struct stamp) : 0);
    size_t block_bytes = used_bytes;
    char *memory = recycler_alloc(&submission->queue->device->recycler, &block_bytes);
    if (!memory)
        return NULL;

    struct readback *readback = memset(memory, 0, used_bytes);
    readback->block_bytes = block_bytes;
    readback->stamp_count = stamp_count;
    readback->host_stamps = host_reads && stamp_count > 0 ? (void *)(memory + stamps_at) : NULL;
    readback->queue = submission->queue;
    readback->timed = (struct timed_submission){
        .queue = queue_number(submission->queue),
        .valid_bits =
            submission->queue->device->families[submission->queue->family].timestampValidBits,
        .queue_labels = memcpy(memory + labels_at, labels->text, label_size),
        .frame = submission->frame,
        .number = submission->number,
        .earliest_ns = submission->start_ns,
        .execution_count = execution_count,
        .executions = readback->executions,
    };
    add_to_backlog(readback, stamps_at + RESULTS_SHARE_BYTES + stamp_count * BYTES_PER_STAMP);
    return readback;
}

struct readback *readback_create_gap(const struct submission *submission, enum gap gap)
{
    struct readback *readback = readback_create(submission, 1, 0, false);
    if (readback)
        readback->executions[0].gap = gap;
    return readback;
}

static size_t count_stamps(const struct submission *submission)
{
    size_t count = 0;
    for (size_t i = 0; i < submission->execution_count; i++) {
        if (submission->executions[i].recording)
            count += insertions_result_count(submission->executions[i].recording);
    }
    return count;
}

static void take_executions(struct readback *readback, const struct submission *submission)
{
    size_t first_stamp = 0;
    for (size_t i = 0; i < submission->execution_count; i++) {
        const struct execution *execution = &submission->executions[i];
        if (!execution->recording) {
            readback->executions[i].gap = execution->unrepeatable ? GAP_UNSUPPORTED : GAP_UNPROBED;
            continue;
        }
        readback->executions[i] = (struct timed_execution){
            .recording = recording_ref(execution->recording), .first_stamp = first_stamp};
        first_stamp += insertions_result_count(execution->recording);
        readback->has_dispatches |= queries_of(execution->recording)->has_dispatches;
    }
}

static void abandon_host_reads(struct readback *readback)
{
    for (size_t i = 0; readback->host_stamps && i < readback->timed.execution_count; i++) {
        const struct timed_execution *execution = &readback->executions[i];
        host_reads_abandon(execution->recording, readback->host_stamps + execution->first_stamp);
    }
}

/* Passes the submission down with its twins, or gives the reason why it has submitted nothing. */
static enum gap submit_twins(struct readback *readback, struct submission *submission,
                             VkResult *result)
{
    if (!submission->takes_insertions)
        return GAP_SPECIAL_SUBMIT;
    bool host_reads = readback->host_stamps != NULL;
    for (size_t i = 0; i < submission->execution_count; i++) {
        host_reads_rescue(submission->executions[i].recording);
        readback->executions[i].pass_counts =
            pass_counts_expect(submission->executions[i].recording, host_reads);
    }
    if (!host_reads)
        return submit_with_insertions(submission, readback->executions, readback->stamp_count,
                                      &readback->collection, result);

    for (size_t i = 0; i < submission->execution_count; i++) {
        const struct timed_execution *execution = &readback->executions[i];
        host_reads_expect(execution->recording, readback->host_stamps + execution->first_stamp);
    }
    if (submission_forward_edited(submission, result))
        return GAP_NONE;
    abandon_host_reads(readback);
    return GAP_NO_MEMORY;
}

VkResult submit_unmeasured(const struct submission *submission)
{
    for (size_t i = 0; i < submission->execution_count; i++)
        host_reads_discard(submission->executions[i].recording);
    return submission_forward(submission);
}

VkResult readback_submit(struct submission *submission, struct readback **created)
{
    struct readback *readback = *created =
        readback_create(submission, submission->execution_count, count_stamps(submission),
                        host_reads_serve(submission));
    if (!readback)
        return submit_unmeasured(submission);
    take_executions(readback, submission);

    VkResult result = VK_SUCCESS;
    enum gap gap = readback->stamp_count ? submit_twins(readback, submission, &result) : GAP_NONE;
    if (gap || readback->stamp_count == 0) {
        for (size_t i = 0; i < submission->execution_count; i++) {
            if (!readback->executions[i].gap)
                readback->executions[i].gap = gap;
        }
        readback->has_dispatches = false;
        readback->host_stamps = NULL;
        result = submit_unmeasured(submission);
    }
    if (result != VK_SUCCESS) {
        readback_destroy(readback);
        *created = NULL;
    }
    return result;
}

void readback_note_open_labels(struct readback *readback)
{
    add_to_backlog(readback,
                   label_stack_copy(&readback->open_labels, &readback->queue->command_labels));
    readback->timed.open_labels = &readback->open_labels;
}

static bool poll_host_reads(struct readback *readback)
{
    uint64_t now_ns = monotonic_ns();
    bool has_finished = true;
    for (size_t i = 0; i < readback->timed.execution_count; i++) {
        const struct timed_execution *execution = &readback->executions[i];
        has_finished &=
            host_reads_poll(execution->recording, readback->host_stamps + execution->first_stamp);
    }
    /* Note that the work has not begun, so that a long wait before it is not taken for a possible
     * wrap of the counter. */
    if (!has_finished && !host_reads_have_begun(readback->queue->device, readback->host_stamps,
                                                readback->stamp_count))
        readback->timed.earliest_ns = now_ns;
    return has_finished;
}

/* The timestamps come first: until they are in, these queries may hold an earlier execution's. */
static bool poll_pass_counts(const struct readback *readback)
{
    bool has_finished = true;
    for (size_t i = 0; i < readback->timed.execution_count; i++) {
        const struct timed_execution *execution = &readback->executions[i];
        if (execution->gap)
            continue;
        if (readback->collection.results)
            pass_counts_take(execution->pass_counts,
                             collection_invocations(&readback->collection, execution));
        else
            has_finished &= pass_counts_poll(execution->pass_counts);
    }
    return has_finished;
}

bool readback_poll(struct readback *readback)
{
    struct timing_queue *queue = timing_queue_of(readback->queue);
    const struct collection *collection = &readback->collection;
    uint64_t now_ns = monotonic_ns();
    bool has_finished =
        readback->host_stamps
            ? poll_host_reads(readback)
            : !collection->results || !serial_is_pending(timing_device_of(readback->queue->device),
                                                         readback->timed.queue, collection->serial);
    has_finished = has_finished && poll_pass_counts(readback);
    if (!has_finished)
        readback->pending_ns = now_ns;
    else if (readback->timed.earliest_ns < queue->busy_until_ns)
        readback->timed.earliest_ns = queue->busy_until_ns;
    return has_finished;
}

const struct timed_submission *readback_conclude(struct readback *readback, bool has_finished)
{
    const struct collection *collection = &readback->collection;
    for (size_t i = 0; i < readback->timed.execution_count; i++) {
        struct timed_execution *execution = &readback->executions[i];
        if (execution->gap)
            continue;
        if (!has_finished)
            execution->gap = GAP_UNFINISHED;
        else if (collection->results &&
                 results_are_contested(execution->recording, readback->timed.queue,
                                       collection->serial))
            execution->gap = GAP_SIMULTANEOUS;
    }
    if (readback->pending_ns > 0)
        timing_queue_of(readback->queue)->busy_until_ns = readback->pending_ns;
    readback->queue_name = name_queue(readback->queue);
    readback->timed.queue_name = readback->queue_name ? readback->queue_name : "";
    readback->timed.stamps = readback->host_stamps ? readback->host_stamps : collection->stamps;
    readback->timed.seen_ns = monotonic_ns();
    return &readback->timed;
}

void readback_destroy(struct readback *readback)
{
    abandon_host_reads(readback);
    for (size_t i = 0; i < readback->timed.execution_count; i++) {
        pass_counts_destroy(readback->executions[i].pass_counts);
        recording_unref(readback->executions[i].recording);
    }
    free(readback->queue_name);
    if (readback->collection.results)
        atomic_fetch_sub(&readback->collection.results->readers, 1);
    atomic_fetch_sub(&timing_device_of(readback->queue->device)->backlog_bytes,
                     readback->size_bytes);
    label_stack_finish(&readback->open_labels);
    recycler_free(&readback->queue->device->recycler, readback, readback->block_bytes);
}
