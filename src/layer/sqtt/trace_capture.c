/* SPDX-License-Identifier: MIT */
#include "trace_capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "anchors.h"
#include "guard.h"
#include "rewrite.h"
#include "sentinel.h"
#include "settings/settings.h"
#include "tracer/shader_journal.h"
#include "tracer/trace_size.h"
#include "util/clock.h"

/* A sentinel that takes longer to reach the kernel stands behind work that waits for a semaphore.
 */
#define SENTINEL_TIMEOUT_NS (50 * NS_PER_MS)
/* A slot limits how many traces hold buffers at once. The worker, which frees them, may itself be
 * waiting for the program. So after this long a capture starts without a slot. */
#define SLOT_TIMEOUT_NS (2 * NS_PER_SECOND)

void trace_capture_destroy(struct trace_capture *trace_capture)
{
    guardian_stand_down(trace_capture->span.guardian);
    rewriter_destroy(trace_capture->span.rewriter);
    shader_collector_destroy(trace_capture->shaders);
    queue_events_destroy(trace_capture->events);
    guardian_dismiss(trace_capture->span.guardian);
    gpu_trace_finish(&trace_capture->trace);
    winsys_watch_trim(trace_capture->sqtt->watch);
    warm_memory_release(&trace_capture->sqtt->warm_memory);
    if (trace_capture->has_slot)
        sem_post(&trace_capture->sqtt->free_slots);
    free(trace_capture);
    winsys_watch_release_signals();
}

static uint64_t choose_engine_bytes(struct sqtt_device *sqtt, uint64_t wanted)
{
    uint64_t most = trace_max_engine_bytes(&sqtt->chip);
    if (wanted <= most)
        return align_up(wanted, TRACE_PAGE_BYTES);

    if (!sqtt->size_limit_was_told)
        message("--buffer-size is lowered to %" PRIu64 "M, since %u shader engines must fit in an "
                ".rgp file of less than 2 GiB",
                most >> 20, chip_working_engine_count(&sqtt->chip));
    sqtt->size_limit_was_told = true;
    return most;
}

/* `capture` is left with the size that it would get if there were memory enough. */
static struct trace_setup choose_setup(struct sqtt_device *sqtt, struct capture *capture)
{
    const struct settings *settings = sqtt->device->settings;
    bool takes_most = !settings->buffer_size_given && !capture_work_recurs(capture);
    capture->buffer_size_bytes = takes_most ? trace_max_engine_bytes(&sqtt->chip)
                                            : choose_engine_bytes(sqtt, capture->buffer_size_bytes);
    const struct trace_wish wish = {
        .least_bytes = choose_engine_bytes(sqtt, settings->buffer_size),
        .wanted_bytes = capture->buffer_size_bytes,
        .counters = settings->counters,
        .expected_ns = capture->expected_ns,
    };
    struct trace_setup setup = {
        .chip = &sqtt->chip,
        .instruction_timing = settings->instruction_timing,
    };
    trace_choose_sizes(&setup, &wish, winsys_device_free_bytes(sqtt->winsys, &sqtt->chip));
    return setup;
}

static int acquire(struct trace_capture *trace_capture, struct error *error)
{
    struct sqtt_device *sqtt = trace_capture->sqtt;
    struct capture *capture = trace_capture->capture;
    const struct settings *settings = sqtt->device->settings;

    struct timespec deadline = monotonic_deadline(SLOT_TIMEOUT_NS);
    trace_capture->has_slot = sem_clockwait(&sqtt->free_slots, CLOCK_MONOTONIC, &deadline) == 0;

    const struct trace_setup setup = choose_setup(sqtt, capture);
    int result =
        gpu_trace_init(&trace_capture->trace, sqtt->winsys, sqtt, &setup, settings->pstate, error);
    if (result)
        return result;
    trace_capture->span.trace = &trace_capture->trace;
    struct guardian *guardian = guard_capture(capture, &trace_capture->trace);
    trace_capture->span.guardian = guardian;
    trace_capture->shaders = shader_collector_create(sqtt);
    trace_capture->events = queue_events_create(sqtt, guardian);
    if (!trace_capture->shaders || !trace_capture->events)
        return error_set(error, -ENOMEM, "out of memory");
    if (guardian)
        shader_collector_share(trace_capture->shaders, guardian, guardian_shader_journal(guardian),
                               SHADER_JOURNAL_BYTES);
    return rewriter_create(sqtt, &trace_capture->trace.setup, trace_capture->shaders,
                           trace_capture->events, &trace_capture->span.rewriter, error);
}

/* The caller holds the queue's lock. */
static int start_on(struct capture *capture, struct queue *queue)
{
    struct sqtt_device *sqtt = sqtt_device_of(capture->device);
    struct trace_capture *trace_capture =
        calloc(1, sizeof(*trace_capture) + sqtt->device->queue_count * sizeof(struct traced_queue));
    if (!trace_capture)
        return error_set(&capture->error, -ENOMEM, "out of memory");
    winsys_watch_hold_signals();
    trace_capture->sqtt = sqtt;
    trace_capture->capture = capture;
    trace_capture->task.run = trace_file_write;
    trace_capture->queues[queue - sqtt->device->queues].is_used = true;

    int result = acquire(trace_capture, &capture->error);
    if (result) {
        trace_capture_destroy(trace_capture);
        /* To our caller -EAGAIN means "no queue is free", and it would try at every submit. */
        return result == -EAGAIN ? -EIO : result;
    }

    /* Without its sentinel the trace still starts; only work that the driver holds back may slip
     * in. */
    struct trace_span *span = &trace_capture->span;
    sequencer_open(sqtt->sequencer, span);
    counter_saver_start(&trace_capture->counter_saver, sqtt->sequencer, span,
                        &trace_capture->trace);
    if (sentinels_send(sqtt->sentinels, queue, span->start_sentinel) != VK_SUCCESS)
        sequencer_ensure_started(sqtt->sequencer, span, 0);
    capture->backend_data = trace_capture;
    return 0;
}

int trace_capture_start(struct capture *capture, struct queue *queue)
{
    if (queue_takes_sentinels(queue))
        return start_on(capture, queue);

    struct device *device = capture->device;
    for (struct queue *other = device->queues; other < device->queues + device->queue_count;
         other++) {
        if (queue_takes_sentinels(other) && queue_try_borrow(other)) {
            int result = start_on(capture, other);
            queue_give_back(other);
            return result;
        }
    }
    return -EAGAIN;
}

VkResult trace_capture_submit(struct capture *capture, struct submission *submission)
{
    struct trace_capture *trace_capture = capture->backend_data;
    struct queue *queue = submission->queue;
    struct traced_queue *traced = &trace_capture->queues[queue - capture->device->queues];

    /* Only the sentinel's own queue is sure to run after the start, so any other waits for it
     * here. */
    if (!traced->is_used && queue_takes_sentinels(queue)) {
        sequencer_ensure_started(trace_capture->sqtt->sequencer, &trace_capture->span,
                                 SENTINEL_TIMEOUT_NS);
        traced->is_used = true;
    }
    anchors_note_submission(submission);
    queue_events_submit(trace_capture->events, submission);
    unsigned jobs_before = sequencer_jobs_of_this_thread();
    VkResult result;
    if (!submission_forward_edited(submission, &result))
        result = submission_forward(submission);
    if (sequencer_jobs_of_this_thread() != jobs_before)
        traced->may_hold_work = false;
    else if (traced->is_used && submission->execution_count > 0)
        traced->may_hold_work = true;
    return result;
}

void trace_capture_present(struct capture *capture, struct queue *queue,
                           const VkPresentInfoKHR *info)
{
    struct trace_capture *trace_capture = capture->backend_data;
    queue_events_present(trace_capture->events, queue, info);
}

/* The caller has counted the sentinel, and holds `held`. False if the queue is another thread's. */
static bool send_stop_sentinel(struct trace_capture *trace_capture, struct queue *queue,
                               const struct queue *held)
{
    struct sqtt_device *sqtt = trace_capture->sqtt;
    if (queue != held && !queue_try_borrow(queue))
        return false;
    VkResult result = sentinels_send(sqtt->sentinels, queue, trace_capture->span.stop_sentinel);
    if (queue != held)
        queue_give_back(queue);
    if (result != VK_SUCCESS)
        sequencer_drop_stop_sentinel(sqtt->sequencer, &trace_capture->span);
    return true;
}

/* A queue whose work has all reached the kernel can do without its sentinel. Any other gets it from
 * the worker thread, once the program's thread has come out of vkQueueWaitIdle or its like. */
static void stop_queue(struct trace_capture *trace_capture, uint32_t index,
                       const struct queue *held)
{
    struct traced_queue *traced = &trace_capture->queues[index];
    if (send_stop_sentinel(trace_capture, &trace_capture->sqtt->device->queues[index], held))
        return;
    traced->owes_stop_sentinel = traced->may_hold_work;
    if (!traced->owes_stop_sentinel)
        sequencer_drop_stop_sentinel(trace_capture->sqtt->sequencer, &trace_capture->span);
}

bool trace_capture_send_owed_sentinels(struct trace_capture *trace_capture, bool give_up)
{
    struct sqtt_device *sqtt = trace_capture->sqtt;
    bool any_left = false;
    for (uint32_t i = 0; i < sqtt->device->queue_count; i++) {
        bool *owes = &trace_capture->queues[i].owes_stop_sentinel;
        if (*owes && give_up)
            sequencer_drop_stop_sentinel(sqtt->sequencer, &trace_capture->span);
        if (*owes && (give_up || send_stop_sentinel(trace_capture, &sqtt->device->queues[i], NULL)))
            *owes = false;
        any_left |= *owes;
    }
    return any_left;
}

void trace_capture_stop(struct capture *capture, struct queue *queue)
{
    struct trace_capture *trace_capture = capture->backend_data;
    struct sequencer *sequencer = trace_capture->sqtt->sequencer;
    struct device *device = capture->device;

    unsigned sentinel_count = 0;
    for (uint32_t i = 0; i < device->queue_count; i++)
        sentinel_count += trace_capture->queues[i].is_used;
    sequencer_await_stop_sentinels(sequencer, &trace_capture->span, sentinel_count);

    /* The last sentinel can carry the stop only if it is on the graphics ring. */
    for (int graphics = 0; graphics <= 1; graphics++) {
        for (uint32_t i = 0; i < device->queue_count; i++) {
            bool is_graphics = device->queues[i].flags & VK_QUEUE_GRAPHICS_BIT;
            if (trace_capture->queues[i].is_used && is_graphics == graphics)
                stop_queue(trace_capture, i, queue);
        }
    }

    /* Keep the next frame's work on other queues from overtaking the stop. */
    if (device->queue_count > 1)
        sequencer_wait_for_stop(sequencer, &trace_capture->span, SENTINEL_TIMEOUT_NS);
    worker_post(&device->worker, &trace_capture->task);
}

void trace_capture_stop_at_exit(struct capture *capture)
{
    struct trace_capture *trace_capture = capture->backend_data;
    trace_capture->ended_at_exit = true;
    worker_post(&capture->device->worker, &trace_capture->task);
}
