/* SPDX-License-Identifier: MIT */
/* Each submission becomes a task that waits for the GPU and appends its rows to the file. */
#include "timing_capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "readback.h"
#include "row_file.h"
#include "stable_clocks.h"
#include "timing_device.h"
#include "util/clock.h"

#define FIRST_POLL_NS 100000
#define LAST_POLL_NS 4000000
/* How long a program that is ending waits for one more submission to finish. */
#define EXIT_TIMEOUT_NS (2 * NS_PER_SECOND)

struct timing_capture {
    struct capture *capture;
    struct worker_task finish_task;
    uint64_t start_ns;
    struct stable_clocks clocks;
    struct error clocks_error;
    atomic_size_t posted_count; /* readbacks that the worker has yet to run */

    /* Under the device's lock until the stop, and then the worker thread's. */
    struct readback *held; /* while the capture is tentative */
    bool is_skipping;
    uint64_t skipped_count; /* submissions that have no rows of their own */

    /* The worker thread's. */
    struct row_file *file;
    struct row_builder builder;
    bool has_timed_out;

    /* Under the device's lock: that of each queue's `command_labels` when a readback noted them. */
    uint64_t label_versions[];
};

static int out_of_memory(struct capture *capture)
{
    capture->outcome = CAPTURE_FAILED;
    return error_set(&capture->error, -ENOMEM, "out of memory");
}

/* The file gets its real name at once, so that a program which is killed leaves it behind. */
static void open_file(struct timing_capture *timing)
{
    struct capture *capture = timing->capture;
    const struct device *device = capture->device;
    if (capture_open_output(capture) < 0)
        return;

    struct gpu_clock clock;
    gpu_clock_init(&clock, device->properties.limits.timestampPeriod, timing->start_ns);
    struct row_file *file = malloc(sizeof(*file));
    if (!file || !row_builder_init(&timing->builder, device->settings, device->queue_count, &clock,
                                   &file->sink)) {
        free(file);
        out_of_memory(capture);
        return;
    }
    timing->file = file;
    row_file_init(file, capture->output.file);
    if (row_file_flush(file) < 0)
        capture_write_failed(capture, file->status);
    else
        capture_publish(capture);
}

static bool ensure_file(struct timing_capture *timing)
{
    if (!timing->file && timing->capture->outcome != CAPTURE_FAILED)
        open_file(timing);
    return timing->capture->outcome != CAPTURE_FAILED;
}

static void flush_file(struct timing_capture *timing)
{
    if (row_file_flush(timing->file) < 0 && timing->capture->outcome != CAPTURE_FAILED)
        capture_write_failed(timing->capture, timing->file->status);
}

/* While the program runs there is no limit: a submission may wait for a semaphore for any time. */
static void await_readback(struct timing_capture *timing, const struct readback *readback)
{
    uint64_t deadline_ns = UINT64_MAX;
    long poll_ns = FIRST_POLL_NS;
    while (!timing->has_timed_out && readback_is_pending(readback)) {
        flush_file(timing);
        nanosleep(&(struct timespec){.tv_nsec = poll_ns}, NULL);
        poll_ns = poll_ns < LAST_POLL_NS / 2 ? poll_ns * 2 : LAST_POLL_NS;
        if (deadline_ns == UINT64_MAX && worker_is_stopping(&timing->capture->device->worker))
            deadline_ns = monotonic_ns() + EXIT_TIMEOUT_NS;
        timing->has_timed_out = monotonic_ns() > deadline_ns;
    }
}

static void run_readback(struct worker_task *task)
{
    struct readback *readback = CONTAINER_OF(task, struct readback, task);
    struct timing_capture *timing = readback->owner;
    if (ensure_file(timing)) {
        await_readback(timing, readback);
        if (!row_builder_add(&timing->builder, readback_conclude(readback)))
            out_of_memory(timing->capture);
    }
    readback_destroy(readback);
    if (atomic_fetch_sub(&timing->posted_count, 1) == 1 && timing->file)
        flush_file(timing);
}

/* What a timestamp between two commands does on this GPU, if the user should know. */
static const char *timestamp_caveat(const struct device *device)
{
    switch (device->properties.vendorID) {
    case 0x10de: /* NVIDIA */
        return device->settings->timing == TIMING_SUBMITTED
                   ? "this GPU waits at each timestamp, so dispatches did not overlap"
                   : NULL;
    case 0x1010: /* Imagination */
    case 0x106b: /* Apple */
    case 0x13b5: /* Arm */
    case 0x14e4: /* Broadcom */
    case 0x5143: /* Qualcomm */
        return "this GPU draws a pass tile by tile, so single draws' times mean little";
    default:
        return NULL;
    }
}

static void note_results(const struct timing_capture *timing)
{
    struct capture *capture = timing->capture;
    const struct settings *settings = capture->device->settings;
    uint64_t rows = timing->file->row_count;
    capture_note(capture, "%" PRIu64 " row%s, timed %s", rows, plural(rows),
                 settings->timing == TIMING_ISOLATED ? "in isolation" : "as submitted");
    uint64_t unisolated = timing->builder.unisolated_count;
    if (settings->timing == TIMING_ISOLATED && unisolated > 0)
        capture_note(capture,
                     "%" PRIu64
                     " command%s timed as submitted, in passes where this driver allows no barrier",
                     unisolated, plural(unisolated));

    for (enum gap gap = GAP_NONE + 1; gap < GAP_KINDS; gap++) {
        uint64_t count = timing->builder.gap_counts[gap];
        if (count > 0)
            capture_note(capture, "%" PRIu64 " gap%s: %s", count, plural(count),
                         gap_texts[gap].explanation);
    }
    if (timing->skipped_count > 0)
        capture_note(capture, "%" PRIu64 " submission%s not measured", timing->skipped_count,
                     plural(timing->skipped_count));
    const char *caveat = timestamp_caveat(capture->device);
    if (caveat && settings->granularity < GRANULARITY_PASS)
        capture_note(capture, "%s (--granularity pass avoids that)", caveat);
    if (timing->clocks.winsys)
        capture_note(capture, "at %s clocks", pstate_name(timing->clocks.pstate));
    else if (settings->pstate_given)
        capture_note(capture, "clocks NOT held: %s", timing->clocks_error.text);
}

static void run_finish(struct worker_task *task)
{
    struct timing_capture *timing = CONTAINER_OF(task, struct timing_capture, finish_task);
    struct capture *capture = timing->capture;
    struct readback *readback, *next;
    DL_FOREACH_SAFE (timing->held, readback, next)
        readback_destroy(readback);

    if (!capture->tentative)
        ensure_file(timing);
    if (timing->file) {
        row_builder_finish(&timing->builder);
        flush_file(timing);
        note_results(timing);
    }
    stable_clocks_release(&timing->clocks, &capture->notes);
    free(timing->file);
    free(timing);
    capture_finish(capture);
}

int timing_capture_start(struct capture *capture, struct queue *queue)
{
    (void)queue;
    struct timing_capture *timing =
        calloc(1, sizeof(*timing) + capture->device->queue_count * sizeof(*timing->label_versions));
    if (!timing)
        return out_of_memory(capture);
    timing->capture = capture;
    timing->finish_task.run = run_finish;
    timing->start_ns = monotonic_ns();
    if (capture->device->settings->pstate_given)
        stable_clocks_acquire(&timing->clocks, capture->device, &timing->clocks_error);
    capture->backend_data = timing;
    return 0;
}

static void post_held_readbacks(struct timing_capture *timing)
{
    while (timing->held && !timing->capture->tentative) {
        struct readback *readback = timing->held;
        DL_DELETE(timing->held, readback);
        readback->owner = timing;
        readback->task.run = run_readback;
        atomic_fetch_add(&timing->posted_count, 1);
        worker_post(&timing->capture->device->worker, &readback->task);
    }
}

VkResult timing_capture_submit(struct capture *capture, struct submission *submission)
{
    struct timing_capture *timing = capture->backend_data;
    struct readback *readback = NULL;
    VkResult result;

    /* The program is never made to wait. One row marks each stretch that goes unmeasured. */
    bool skips = readbacks_are_backlogged(capture->device);
    if (skips) {
        if (!timing->is_skipping)
            readback = readback_create_gap(submission, GAP_BACKLOG);
        result = submission_forward(submission);
    } else {
        result = readback_submit(submission, &readback);
    }
    timing->is_skipping = skips;
    timing->skipped_count += skips || !readback;

    if (readback) {
        /* The logs alone would miss what happened before the capture, and in its gaps. */
        uint64_t *noted = &timing->label_versions[queue_number(submission->queue)];
        if (*noted != submission->queue->command_labels.version)
            readback_note_open_labels(readback);
        *noted = submission->queue->command_labels.version;
        DL_APPEND(timing->held, readback);
    }
    post_held_readbacks(timing);
    return result;
}

void timing_capture_stop(struct capture *capture)
{
    struct timing_capture *timing = capture->backend_data;
    post_held_readbacks(timing);
    worker_post(&capture->device->worker, &timing->finish_task);
}
