/* SPDX-License-Identifier: MIT */
/* Each submission becomes a task that waits for the GPU and appends its rows to the file. A
 * recorder has a file only during an excerpt, and also keeps what the latest frames gave. */
#include "timing_capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "readback.h"
#include "recent_frames.h"
#include "stable_clocks.h"
#include "timing_device.h"
#include "timing_output.h"
#include "util/clock.h"

/* Between looks at the GPU, the worker sleeps for this share of the time since the capture started
 * or stopped, within limits. Each time it wakes, the program's threads run slower for a while. */
#define AGE_PER_PAUSE 8
#define MIN_PAUSE_NS (NS_PER_MS / 2)
#define MAX_PAUSE_NS (32 * NS_PER_MS)
/* Inserted command buffers write to a few result buffers, which must soon be free again. */
#define MAX_PAUSE_WITH_INSERTIONS_NS (4 * NS_PER_MS)
/* A pause ends early whenever submissions that hold this much memory have been posted. */
#define BYTES_PER_PAUSE ((size_t)4 << 20)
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
    _Atomic uint64_t stop_ns; /* 0 until then */

    /* Under the device's lock until the stop, and then the worker thread's. */
    uint64_t frame; /* of the last submission */
    bool is_skipping;
    size_t posted_bytes;          /* since they last ended a pause */
    uint64_t skipped_count;       /* submissions that have no rows of their own */
    struct queue *dispatch_queue; /* the last whose dispatches were timed */
    uint64_t next_calibration_ns, calibration_interval_ns;

    /* The worker thread's. */
    struct timing_output *output;
    struct recent_frames recent; /* a recorder's */
    bool has_timed_out, has_insertions;

    /* Under the device's lock. For each queue, the `version` that its `command_labels` had when a
     * readback last copied them. */
    uint64_t label_versions[];
};

struct calibration_task {
    struct worker_task task;
    struct timing_capture *timing;
    struct calibration_job *job;
};

struct excerpt {
    struct worker_task start_task, stop_task;
    struct timing_capture *timing;
    struct capture *capture;
};

static bool ensure_output(struct timing_capture *timing)
{
    if (!timing->output && timing->capture->outcome != CAPTURE_FAILED)
        timing->output = timing_output_open(timing->capture, timing->start_ns);
    return timing->capture->outcome != CAPTURE_FAILED;
}

static uint64_t choose_pause_ns(const struct timing_capture *timing)
{
    uint64_t stop_ns = timing->stop_ns;
    uint64_t age_ns = monotonic_ns() - (stop_ns ? stop_ns : timing->start_ns);
    uint64_t limit_ns = timing->has_insertions ? MAX_PAUSE_WITH_INSERTIONS_NS : MAX_PAUSE_NS;
    return MIN(MAX(age_ns / AGE_PER_PAUSE, MIN_PAUSE_NS), limit_ns);
}

/* Sleeps before the next look at the GPU. False if it is time to give up. While the program runs
 * there is no limit: a submission may wait for a semaphore for any time. `*deadline_ns` is 0 at the
 * start of each wait. */
static bool pause_polling(struct timing_capture *timing, uint64_t *deadline_ns)
{
    uint64_t now_ns = monotonic_ns();
    if (*deadline_ns == 0 && worker_is_stopping(&timing->capture->device->worker))
        *deadline_ns = now_ns + EXIT_TIMEOUT_NS;
    timing->has_timed_out |= *deadline_ns != 0 && now_ns > *deadline_ns;
    if (timing->has_timed_out)
        return false;
    if (timing->output)
        timing_output_flush(timing->output);
    worker_pause(&timing->capture->device->worker, choose_pause_ns(timing));
    return true;
}

/* With nothing left to do the worker stays a moment, so that the program's next submission does
 * not have to wake it with a system call. */
static void end_task(struct timing_capture *timing)
{
    if (!worker_has_tasks(&timing->capture->device->worker))
        pause_polling(timing, &(uint64_t){0});
}

static const struct timed_submission *await_readback(struct timing_capture *timing,
                                                     struct readback *readback)
{
    uint64_t deadline_ns = 0;
    bool has_finished;
    timing->has_insertions |= readback->collection.results != NULL;
    while (!(has_finished = readback_poll(readback)) && pause_polling(timing, &deadline_ns))
        continue;
    return readback_conclude(readback, has_finished);
}

static void run_readback(struct worker_task *task)
{
    struct readback *readback = CONTAINER_OF(task, struct readback, task);
    struct timing_capture *timing = readback->owner;
    if (timing->capture->is_recorder) {
        await_readback(timing, readback);
        recent_frames_add(&timing->recent, readback, timing->output);
    } else {
        if (ensure_output(timing))
            timing_output_add(timing->output, await_readback(timing, readback));
        readback_destroy(readback);
    }
    end_task(timing);
}

static void run_calibration(struct worker_task *task)
{
    struct calibration_task *calibration = CONTAINER_OF(task, struct calibration_task, task);
    struct timing_capture *timing = calibration->timing;
    uint64_t deadline_ns = 0;
    while (calibration_is_pending(calibration->job) && pause_polling(timing, &deadline_ns))
        continue;
    calibration_conclude(calibration->job,
                         ensure_output(timing) ? &timing->capture->context : NULL);
    free(calibration);
    end_task(timing);
}

/* Ends the file of `written`, which is the capture itself or an excerpt. */
static void close_output(struct timing_capture *timing, struct capture *written,
                         uint64_t skipped_count)
{
    if (!timing->output)
        return;
    timing_output_close(timing->output);
    timing->output = NULL;
    if (skipped_count > 0)
        capture_note(written, "%" PRIu64 " submission%s not measured", skipped_count,
                     plural(skipped_count));
    if (timing->clocks.winsys)
        capture_note(written, "at %s clocks", pstate_name(timing->clocks.pstate));
    else if (written->device->settings->pstate_given)
        capture_note(written, "clocks NOT held: %s", timing->clocks_error.text);
}

static void run_excerpt_start(struct worker_task *task)
{
    struct excerpt *excerpt = CONTAINER_OF(task, struct excerpt, start_task);
    struct timing_capture *timing = excerpt->timing;
    timing->output = timing_output_open(excerpt->capture, timing->start_ns);
    if (timing->output)
        recent_frames_write(&timing->recent, excerpt->capture->first, timing->output);
    end_task(timing);
}

static void run_excerpt_stop(struct worker_task *task)
{
    struct excerpt *excerpt = CONTAINER_OF(task, struct excerpt, stop_task);
    close_output(excerpt->timing, excerpt->capture, 0);
    capture_finish(excerpt->capture);
    end_task(excerpt->timing);
    free(excerpt);
}

static void run_finish(struct worker_task *task)
{
    struct timing_capture *timing = CONTAINER_OF(task, struct timing_capture, finish_task);
    struct capture *capture = timing->capture;
    recent_frames_finish(&timing->recent);
    if (!capture->is_recorder)
        ensure_output(timing);
    close_output(timing, capture, timing->skipped_count);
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
    /* A capture from the program's start is calibrated at its first dispatch. It may end in exit(),
     * where nothing can be submitted, and the first frame is slow anyway. */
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
    worker_post(&timing->capture->device->worker, task);
}

static void post_readback(struct timing_capture *timing, struct readback *readback)
{
    timing->posted_bytes += readback->size_bytes;
    readback->owner = timing;
    readback->task.run = run_readback;
    post(timing, &readback->task);
    if (timing->posted_bytes >= BYTES_PER_PAUSE) {
        timing->posted_bytes = 0;
        worker_end_pause(&timing->capture->device->worker);
    }
}

/* After this the worker may free `timing`. */
static void post_finish(struct timing_capture *timing)
{
    struct worker *worker = &timing->capture->device->worker;
    timing->stop_ns = monotonic_ns();
    post(timing, &timing->finish_task);
    worker_end_pause(worker);
}

/* The caller holds `dispatch_queue`. */
static void calibrate(struct timing_capture *timing)
{
    struct calibration *calibration = &timing_device_of(timing->capture->device)->calibration;
    struct calibration_task *task = timing->capture->is_recorder ? NULL : malloc(sizeof(*task));
    if (!task)
        return;
    *task = (struct calibration_task){
        .task.run = run_calibration,
        .timing = timing,
        .job = calibration_submit(calibration, timing->dispatch_queue),
    };
    if (task->job)
        post(timing, &task->task);
    else
        free(task);
}

static void note_dispatches(struct timing_capture *timing, struct queue *queue, uint64_t now_ns)
{
    timing->dispatch_queue = queue;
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
        result = submit_unmeasured(submission);
    } else {
        result = readback_submit(submission, &readback);
    }
    timing->is_skipping = skips;
    timing->skipped_count += skips || !readback;

    /* An excerpt may begin at any frame, so each must tell which labels are open. */
    if (capture->is_recorder && timing->frame != submission->frame)
        memset(timing->label_versions, 0,
               capture->device->queue_count * sizeof(*timing->label_versions));
    timing->frame = submission->frame;

    bool has_dispatches = readback && readback->has_dispatches;
    uint64_t submit_ns = readback ? readback->timed.earliest_ns : 0;
    if (readback) {
        /* The logs alone would miss what happened before the capture, and in its gaps. */
        uint64_t *noted = &timing->label_versions[queue_number(submission->queue)];
        if (*noted != submission->queue->command_labels.version)
            readback_note_open_labels(readback);
        *noted = submission->queue->command_labels.version;
        post_readback(timing, readback);
    }
    if (has_dispatches && calibration_applies(capture->device))
        note_dispatches(timing, submission->queue, submit_ns);
    return result;
}

void timing_capture_stop_at_exit(struct capture *capture)
{
    post_finish(capture->backend_data);
}

void timing_capture_stop(struct capture *capture, struct queue *queue)
{
    struct timing_capture *timing = capture->backend_data;
    struct queue *wanted = timing->dispatch_queue;
    if (wanted && (wanted == queue || queue_try_borrow(wanted))) {
        calibrate(timing);
        if (wanted != queue)
            queue_give_back(wanted);
    }
    post_finish(timing);
}

int timing_excerpt_start(struct capture *recorder, struct capture *capture)
{
    struct excerpt *excerpt = malloc(sizeof(*excerpt));
    if (!excerpt)
        return error_set(&capture->error, -ENOMEM, "out of memory");
    *excerpt = (struct excerpt){
        .start_task.run = run_excerpt_start,
        .stop_task.run = run_excerpt_stop,
        .timing = recorder->backend_data,
        .capture = capture,
    };
    capture->backend_data = excerpt;
    post(excerpt->timing, &excerpt->start_task);
    return 0;
}

void timing_excerpt_stop(struct capture *recorder, struct capture *capture)
{
    struct excerpt *excerpt = capture->backend_data;
    post(recorder->backend_data, &excerpt->stop_task);
}
