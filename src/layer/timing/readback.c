/* SPDX-License-Identifier: MIT */
#include "readback.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host_reads.h"
#include "label_path.h"
#include "timing_device.h"
#include "util/clock.h"

#define MAX_BACKLOG_BYTES ((size_t)128 << 20)
/* An allowance for a submission's share of its result buffer. */
#define RESULTS_SHARE_BYTES 8192

bool readbacks_are_backlogged(const struct device *device)
{
    return atomic_load(&timing_device_of(device)->backlog_bytes) > MAX_BACKLOG_BYTES;
}

static void name_queue(const struct queue *queue, char name[NAME_MAX_SIZE])
{
    if (object_name_get(&queue->name, name))
        return;
    const char *kind = queue->flags & VK_QUEUE_GRAPHICS_BIT  ? "graphics"
                       : queue->flags & VK_QUEUE_COMPUTE_BIT ? "compute"
                                                             : "transfer";
    snprintf(name, NAME_MAX_SIZE, "%s%u.%u", kind, queue->family, queue->index);
}

static void add_to_backlog(struct readback *readback, size_t size_bytes)
{
    readback->size_bytes += size_bytes;
    atomic_fetch_add(&timing_device_of(readback->queue->device)->backlog_bytes, size_bytes);
}

static struct readback *readback_create(const struct submission *submission, size_t execution_count)
{
    char labels[LABEL_PATH_SIZE];
    size_t label_size = label_path_format(&submission->queue->labels, labels) + 1;
    size_t size =
        sizeof(struct readback) + execution_count * sizeof(struct timed_execution) + label_size;
    struct readback *readback = calloc(1, size);
    if (!readback)
        return NULL;

    readback->queue = submission->queue;
    readback->timed = (struct timed_submission){
        .queue = queue_number(submission->queue),
        .valid_bits =
            submission->queue->device->families[submission->queue->family].timestampValidBits,
        .queue_name = readback->queue_name,
        .queue_labels = memcpy(readback->executions + execution_count, labels, label_size),
        .frame = submission->frame,
        .number = submission->number,
        .submitted_ns = monotonic_ns(),
        .execution_count = execution_count,
        .executions = readback->executions,
    };
    add_to_backlog(readback, size + RESULTS_SHARE_BYTES);
    return readback;
}

struct readback *readback_create_gap(const struct submission *submission, enum gap gap)
{
    struct readback *readback = readback_create(submission, 1);
    if (readback)
        readback->executions[0].gap = gap;
    return readback;
}

VkResult readback_submit(struct submission *submission, struct readback **created)
{
    struct readback *readback = *created = readback_create(submission, submission->execution_count);
    if (!readback)
        return submission_forward(submission);

    size_t stamps = 0;
    for (size_t i = 0; i < submission->execution_count; i++) {
        struct recording *recording = submission->executions[i].recording;
        if (recording) {
            readback->executions[i].recording = recording_ref(recording);
            stamps += queries_stamp_count(queries_of(recording));
        }
    }
    /* A stamp stands for its results, its query and a command of the log. */
    add_to_backlog(readback, stamps * (3 * sizeof(struct stamp) + sizeof(struct command)));

    VkResult result = submit_and_collect(submission, readback->executions, &readback->collection);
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

bool readback_is_pending(const struct readback *readback)
{
    return readback->collection.results &&
           serial_is_pending(timing_device_of(readback->queue->device), readback->timed.queue,
                             readback->collection.serial);
}

static const struct stamp *stamps_of(const struct readback *readback,
                                     const struct timed_execution *execution)
{
    return readback->collection.stamps + execution->first_stamp;
}

const struct timed_submission *readback_conclude(struct readback *readback)
{
    bool is_pending = readback_is_pending(readback);
    for (size_t i = 0; readback->collection.results && i < readback->timed.execution_count; i++) {
        struct timed_execution *execution = &readback->executions[i];
        if (execution->gap)
            continue;
        if (is_pending ||
            !host_reads_conclude(execution->recording, stamps_of(readback, execution), true))
            execution->gap = GAP_UNFINISHED;
        else if (results_are_contested(execution->recording, readback->timed.queue,
                                       readback->collection.serial))
            execution->gap = GAP_SIMULTANEOUS;
    }
    name_queue(readback->queue, readback->queue_name);
    readback->timed.stamps = readback->collection.stamps;
    readback->timed.seen_ns = monotonic_ns();
    return &readback->timed;
}

void readback_destroy(struct readback *readback)
{
    for (size_t i = 0; i < readback->timed.execution_count; i++) {
        const struct timed_execution *execution = &readback->executions[i];
        if (execution->recording && readback->collection.results)
            host_reads_conclude(execution->recording, stamps_of(readback, execution), false);
        recording_unref(execution->recording);
    }
    if (readback->collection.results)
        atomic_fetch_sub(&readback->collection.results->readers, 1);
    atomic_fetch_sub(&timing_device_of(readback->queue->device)->backlog_bytes,
                     readback->size_bytes);
    label_stack_finish(&readback->open_labels);
    free(readback);
}
