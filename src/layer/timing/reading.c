/* SPDX-License-Identifier: MIT */
#include "reading.h"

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

bool readings_are_backlogged(const struct device *device)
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

static void add_to_backlog(struct reading *reading, size_t size_bytes)
{
    reading->size_bytes += size_bytes;
    atomic_fetch_add(&timing_device_of(reading->queue->device)->backlog_bytes, size_bytes);
}

static struct reading *reading_create(const struct submission *submission, size_t execution_count)
{
    char labels[LABEL_PATH_SIZE];
    size_t label_size = label_path_format(&submission->queue->labels, labels) + 1;
    size_t size =
        sizeof(struct reading) + execution_count * sizeof(struct timed_execution) + label_size;
    struct reading *reading = calloc(1, size);
    if (!reading)
        return NULL;

    reading->queue = submission->queue;
    reading->timed = (struct timed_submission){
        .queue = queue_number(submission->queue),
        .valid_bits =
            submission->queue->device->families[submission->queue->family].timestampValidBits,
        .queue_name = reading->queue_name,
        .queue_labels = memcpy(reading->executions + execution_count, labels, label_size),
        .frame = submission->frame,
        .number = submission->number,
        .submitted_ns = monotonic_ns(),
        .execution_count = execution_count,
        .executions = reading->executions,
    };
    add_to_backlog(reading, size + RESULTS_SHARE_BYTES);
    return reading;
}

struct reading *reading_create_gap(const struct submission *submission, enum gap gap)
{
    struct reading *reading = reading_create(submission, 1);
    if (reading)
        reading->executions[0].gap = gap;
    return reading;
}

VkResult reading_submit(struct submission *submission, struct reading **created)
{
    struct reading *reading = *created = reading_create(submission, submission->execution_count);
    if (!reading)
        return submit_uncollected(submission);

    size_t stamps = 0;
    for (size_t i = 0; i < submission->execution_count; i++) {
        struct recording *recording = submission->executions[i].recording;
        if (recording) {
            reading->executions[i].recording = recording_ref(recording);
            stamps += queries_stamp_count(queries_of(recording));
        }
    }
    /* A stamp stands for its results, its query and a command of the log. */
    add_to_backlog(reading, stamps * (3 * sizeof(struct stamp) + sizeof(struct command)));

    VkResult result = submit_and_collect(submission, reading->executions, &reading->collection);
    if (result != VK_SUCCESS) {
        reading_destroy(reading);
        *created = NULL;
    }
    return result;
}

void reading_note_open_labels(struct reading *reading)
{
    add_to_backlog(reading,
                   label_stack_copy(&reading->open_labels, &reading->queue->command_labels));
    reading->timed.open_labels = &reading->open_labels;
}

bool reading_is_pending(const struct reading *reading)
{
    return reading->collection.results &&
           serial_is_pending(timing_device_of(reading->queue->device), reading->timed.queue,
                             reading->collection.serial);
}

static const struct stamp *stamps_of(const struct reading *reading,
                                     const struct timed_execution *execution)
{
    return reading->collection.stamps + execution->first_stamp;
}

const struct timed_submission *reading_conclude(struct reading *reading)
{
    bool is_pending = reading_is_pending(reading);
    for (size_t i = 0; reading->collection.results && i < reading->timed.execution_count; i++) {
        struct timed_execution *execution = &reading->executions[i];
        if (execution->gap)
            continue;
        if (is_pending ||
            !host_reads_conclude(execution->recording, stamps_of(reading, execution), true))
            execution->gap = GAP_UNFINISHED;
        else if (results_are_contested(execution->recording, reading->timed.queue,
                                       reading->collection.serial))
            execution->gap = GAP_SIMULTANEOUS;
    }
    name_queue(reading->queue, reading->queue_name);
    reading->timed.stamps = reading->collection.stamps;
    reading->timed.seen_ns = monotonic_ns();
    return &reading->timed;
}

void reading_destroy(struct reading *reading)
{
    for (size_t i = 0; i < reading->timed.execution_count; i++) {
        const struct timed_execution *execution = &reading->executions[i];
        if (execution->recording && reading->collection.results)
            host_reads_conclude(execution->recording, stamps_of(reading, execution), false);
        recording_unref(execution->recording);
    }
    if (reading->collection.results)
        atomic_fetch_sub(&reading->collection.results->readers, 1);
    atomic_fetch_sub(&timing_device_of(reading->queue->device)->backlog_bytes, reading->size_bytes);
    label_stack_finish(&reading->open_labels);
    free(reading);
}
