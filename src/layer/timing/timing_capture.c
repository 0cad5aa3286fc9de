/* SPDX-License-Identifier: MIT */
/* Each submission becomes a task that waits for the GPU and appends its rows to the file. */
#include "timing_capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "readback.h"
#include "stable_clocks.h"
#include "timing_device.h"
#include "timing_output.h"
#include "util/clock.h"

#define FIRST_POLL_NS 500000L
#define LAST_POLL_NS 4000000L
/* How long a program that is ending waits for one more submission to finish. */
#define EXIT_TIMEOUT_NS (2 * NS_PER_SECOND)
/* A short capture is calibrated as it stops, which disturbs none of its frames. A long one may
 * never stop in good order, so it is also calibrated on the way, at intervals that double. */
#define FIRST_CALIBRATION_INTERVAL_NS (250 * NS_PER_MS)

struct timing_capture {
    struct capture *capture;
    struct worker_task finish_task;
    uint64_t start_ns;
    struct stable_clocks clocks;
    struct error clocks_error;
    atomic_size_t posted_count; /* tasks that the worker has yet to run */

    /* Under the device's lock until the stop, and then the worker thread's. */
    struct readback *held; /* while the capture is tentative */
    bool is_skipping;
    uint64_t skipped_count;       /* submissions that have no rows of their own */
    struct queue *dispatch_queue; /* the last whose dispatches were timed */
    uint64_t next_calibration_ns, calibration_interval_ns;

    /* The worker thread's. */
    struct timing_output *output;
    bool has_timed_out;

    /* Under the device's lock: that of each queue's `command_labels` when a readback noted them. */
    uint64_t label_versions[];
};

struct calibration_task {
    struct worker_task task;
    struct timing_capture *timing;
    struct calibration_run *run;
};

static bool ensure_output(struct timing_capture *timing)
{
    if (!timing->output && timing->capture->outcome != CAPTURE_FAILED)
        timing->output = timing_output_open(timing->capture, timing->start_ns);
    return timing->capture->outcome != CAPTURE_FAILED;
}

struct polling {
    long pause_ns;
    uint64_t deadline_ns;
};

/* Sleeps before the next look at the GPU. False if it is time to give up. While the program runs
 * there is no limit: a submission may wait for a semaphore for any time. */
static bool pause_polling(struct timing_capture *timing, struct polling *polling)
{
    if (polling->deadline_ns == 0 && worker_is_stopping(&timing->capture->device->worker))
        polling->deadline_ns = monotonic_ns() + EXIT_TIMEOUT_NS;
    timing->has_timed_out |= polling->deadline_ns != 0 && monotonic_ns() > polling->deadline_ns;
    if (timing->has_timed_out)
        return false;
    if (timing->output)
        timing_output_flush(timing->output);
    polling->pause_ns = MIN(MAX(2 * polling->pause_ns, FIRST_POLL_NS), LAST_POLL_NS);
    nanosleep(&(struct timespec){.tv_nsec = polling->pause_ns}, NULL);
    return true;
}

/* With nothing left to do the worker stays a moment, so that the program's next submission does
 * not have to wake it with a system call. */
static void end_task(struct timing_capture *timing)
{
    if (atomic_fetch_sub(&timing->posted_count, 1) == 1)
        pause_polling(timing, &(struct polling){0});
}

static void run_readback(struct worker_task *task)
{
    struct readback *readback = CONTAINER_OF(task, struct readback, task);
    struct timing_capture *timing = readback->owner;
    if (ensure_output(timing)) {
        struct polling polling = {0};
        bool has_finished;
        while (!(has_finished = readback_poll(readback)) && pause_polling(timing, &polling))
            continue;
        timing_output_add(timing->output, readback_conclude(readback, has_finished));
    }
    readback_destroy(readback);
    end_task(timing);
}

static void run_calibration(struct worker_task *task)
{
    struct calibration_task *calibration = CONTAINER_OF(task, struct calibration_task, task);
    struct timing_capture *timing = calibration->timing;
    struct polling polling = {0};
    while (calibration_is_pending(calibration->run) && pause_polling(timing, &polling))
        continue;
    calibration_conclude(calibration->run,
                         ensure_output(timing) ? &timing->capture->context : NULL);
    free(calibration);
    end_task(timing);
}

static void note_circumstances(const struct timing_capture *timing)
{
    struct capture *capture = timing->capture;
    const struct settings *settings = capture->device->settings;
    if (timing->skipped_count > 0)
        capture_note(capture, "%" PRIu64 " submission%s not measured", timing->skipped_count,
                     plural(timing->skipped_count));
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
        ensure_output(timing);
    if (timing->output) {
        timing_output_close(timing->output);
        note_circumstances(timing);
    }
    stable_clocks_release(&timing->clocks, &capture->notes);
    free(timing);
    capture_finish(capture);
}

int timing_capture_start(struct capture *capture, struct queue *queue)
{
    (void)queue;
    struct timing_capture *timing =
        calloc(1, sizeof(*timing) + capture->device->queue_count * sizeof(*timing->label_versions));
    if (!timing) {
        capture->outcome = CAPTURE_FAILED;
        return error_set(&capture->error, -ENOMEM, "out of memory");
    }
    timing->capture = capture;
    timing->finish_task.run = run_finish;
    timing->start_ns = monotonic_ns();
    /* A capture of a whole run may end at once, in exit(), and its start is slow anyway. */
    timing->calibration_interval_ns = FIRST_CALIBRATION_INTERVAL_NS;
    timing->next_calibration_ns =
        timing->start_ns + (capture->first == 0 ? 0 : FIRST_CALIBRATION_INTERVAL_NS);
    if (capture->device->settings->pstate_given)
        stable_clocks_acquire(&timing->clocks, capture->device, &timing->clocks_error);
    capture->backend_data = timing;
    return 0;
}

static void post(struct timing_capture *timing, struct worker_task *task)
{
    atomic_fetch_add(&timing->posted_count, 1);
    worker_post(&timing->capture->device->worker, task);
}

static void post_held_readbacks(struct timing_capture *timing)
{
    while (timing->held && !timing->capture->tentative) {
        struct readback *readback = timing->held;
        DL_DELETE(timing->held, readback);
        readback->owner = timing;
        readback->task.run = run_readback;
        post(timing, &readback->task);
    }
}

/* The caller holds `dispatch_queue`. */
static void calibrate(struct timing_capture *timing)
{
    struct calibration *calibration = &timing_device_of(timing->capture->device)->calibration;
    struct calibration_task *task = timing->capture->tentative ? NULL : malloc(sizeof(*task));
    if (!task)
        return;
    *task = (struct calibration_task){
        .task.run = run_calibration,
        .timing = timing,
        .run = calibration_submit(calibration, timing->dispatch_queue),
    };
    if (task->run)
        post(timing, &task->task);
    else
        free(task);
}

static void note_dispatches(struct timing_capture *timing, struct queue *queue)
{
    timing->dispatch_queue = queue;
    uint64_t now_ns = monotonic_ns();
    if (now_ns < timing->next_calibration_ns)
        return;
    calibrate(timing);
    timing->next_calibration_ns = now_ns + timing->calibration_interval_ns;
    timing->calibration_interval_ns *= 2;
}

VkResult timing_capture_submit(struct capture *capture, struct submission *submission)
{
    struct timing_capture *timing = capture->backend_data;
    struct readback *readback = NULL;
    VkResult result;

    /* The program is never made to wait. One row marks each stretch that goes unmeasured. */
    bool skips = readbacks_are_backlogged(submission);
    if (skips) {
        if (!timing->is_skipping)
            readback = readback_create_gap(submission, GAP_BACKLOG);
        result = submission_forward(submission);
    } else {
        result = readback_submit(submission, &readback);
    }
    timing->is_skipping = skips;
    timing->skipped_count += skips || !readback;

    bool has_dispatches = readback && readback->has_dispatches;
    if (readback) {
        /* The logs alone would miss what happened before the capture, and in its gaps. */
        uint64_t *noted = &timing->label_versions[queue_number(submission->queue)];
        if (*noted != submission->queue->command_labels.version)
            readback_note_open_labels(readback);
        *noted = submission->queue->command_labels.version;
        DL_APPEND(timing->held, readback);
    }
    post_held_readbacks(timing);
    if (has_dispatches && calibration_applies(capture->device))
        note_dispatches(timing, submission->queue);
    return result;
}

void timing_capture_stop_at_exit(struct capture *capture)
{
    struct timing_capture *timing = capture->backend_data;
    post_held_readbacks(timing);
    post(timing, &timing->finish_task);
}

void timing_capture_stop(struct capture *capture, struct queue *queue)
{
    struct timing_capture *timing = capture->backend_data;
    struct queue *wanted = timing->dispatch_queue;
    post_held_readbacks(timing);
    if (wanted && (wanted == queue || queue_try_borrow(wanted))) {
        calibrate(timing);
        if (wanted != queue)
            queue_give_back(wanted);
    }
    post(timing, &timing->finish_task);
}
