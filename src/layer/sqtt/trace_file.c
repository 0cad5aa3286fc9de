/* SPDX-License-Identifier: MIT */
/* The end of a capture, on the worker thread: from the stop to the .rgp file. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rewrite.h"
#include "rgp/writer.h"
#include "sentinel.h"
#include "settings/settings.h"
#include "trace_capture.h"
#include "tracer/counter_ring.h"
#include "tracer/explain.h"
#include "tracer/trace_size.h"
#include "util/clock.h"

/* How often a wait looks whether the process is exiting, and how long it then goes on. */
#define POLL_NS (20 * NS_PER_MS)
#define OWED_SENTINEL_POLL_NS NS_PER_MS
#define EXIT_TIMEOUT_NS (10 * NS_PER_SECOND)

/* Waits until the stop has gone to the kernel. That has no time limit, since the driver holds a
 * stop sentinel back for as long as the work before it waits for a semaphore. The stop is sent
 * without its sentinels if the process is exiting, or if they have run and were not recognized. */
static void close_span(struct trace_capture *trace_capture)
{
    struct sqtt_device *sqtt = trace_capture->sqtt;
    struct trace_span *span = &trace_capture->span;
    while (!sqtt->exiting && trace_capture_send_owed_sentinels(trace_capture, false) &&
           !sequencer_wait_for_stop(sqtt->sequencer, span, OWED_SENTINEL_POLL_NS))
        continue;
    if (!sqtt->exiting)
        trace_capture_send_owed_sentinels(trace_capture, true);

    while (!trace_capture->ended_at_exit &&
           !sequencer_wait_for_stop(sqtt->sequencer, span, POLL_NS) && !sqtt->exiting &&
           (sentinels_reap(sqtt->sentinels, span->stop_sentinel) ||
            sentinels_reap(sqtt->sentinels, sequencer_inherited_sentinel(sqtt->sequencer, span))))
        continue;
    sequencer_close(sqtt->sequencer, span);
}

static int wait_for_fence(struct sqtt_device *sqtt, const struct winsys_fence *fence)
{
    int result;
    while ((result = winsys_fence_wait(sqtt->winsys, fence, POLL_NS)) == -ETIME) {
        if (sqtt->exiting)
            return winsys_fence_wait(sqtt->winsys, fence, EXIT_TIMEOUT_NS);
    }
    return result;
}

/* After a hang the kernel cancels a ring's jobs, but it may leave the trace on. */
static bool means_lost_device(int code)
{
    return code == -ECANCELED || code == -ENODEV;
}

/* Switches off a trace whose stop did not run. Returns whether its buffers are out of use. */
static bool abort_trace(struct trace_capture *trace_capture)
{
    struct sqtt_device *sqtt = trace_capture->sqtt;
    int result = -ECANCELED;
    /* The first attempt may rely on a later trace's start, and the same hang may then cancel
     * that. */
    for (int attempt = 0; attempt < 2 && result == -ECANCELED; attempt++) {
        result = sequencer_stop_again(sqtt->sequencer, &trace_capture->span);
        if (!result)
            result = wait_for_fence(sqtt, &trace_capture->span.stop_fence);
    }
    return !result || means_lost_device(result);
}

/* Waits until the GPU has ended the trace. On failure `in_use` tells whether it may still run. */
static int await_end(struct trace_capture *trace_capture, bool *in_use, struct error *error)
{
    const struct trace_span *span = &trace_capture->span;
    int result = span->failure;

    if (span->state == SPAN_STOPPED)
        result = wait_for_fence(trace_capture->sqtt, &span->stop_fence);
    if (result == -ETIME) {
        *in_use = true;
        return error_set(error, result,
                         "the GPU was still busy when the program exited; see dmesg for a hang");
    }
    if (result && span->state != SPAN_NEVER_STARTED)
        *in_use = !abort_trace(trace_capture);
    for (size_t i = 0; !result && i < ARRAY_LENGTH(span->last_jobs); i++)
        result = wait_for_fence(trace_capture->sqtt, &span->last_jobs[i]);

    if (means_lost_device(result))
        return error_set(error, result,
                         "the device was lost (GPU reset); see dmesg, and whether the program "
                         "also loses it without a capture");
    if (result)
        return error_set(error, result, "the kernel refused the trace's %s (%s)%s; see dmesg",
                         span->state == SPAN_NEVER_STARTED ? "start" : "stop", strerror(-result),
                         *in_use ? ", so its memory and VMID stay held until the program ends"
                                 : "");
    if (span->state == SPAN_NEVER_STARTED)
        return error_set(error, -ENODATA,
                         "the trace never started, as its queue still waited for a semaphore; "
                         "capture work that gets to run");
    return 0;
}

static void note_missing_work(const struct trace_capture *trace_capture)
{
    struct capture *capture = trace_capture->capture;
    const struct trace_span *span = &trace_capture->span;
    if (span->queues_left_behind)
        capture_note(
            capture,
            "INCOMPLETE: the last work of %u queue%s still waited for a semaphore when the "
            "next capture began, and is left to that one (capture both as one range)",
            span->queues_left_behind, plural(span->queues_left_behind));
    if (span->took_over_work)
        capture_note(capture, "with work that the previous capture had waited for");

    unsigned held_back =
        trace_capture->sqtt->exiting ? span->stop_sentinels_awaited + span->inherited_awaited : 0;
    for (uint32_t i = 0; trace_capture->ended_at_exit && i < capture->device->queue_count; i++)
        held_back += trace_capture->queues[i].may_hold_work &&
                     !queue_was_awaited(&capture->device->queues[i]);
    capture->lacks_work = span->queues_left_behind || held_back;
    if (held_back)
        capture_note(capture,
                     "any work that the driver still held back on %u queue%s at the exit, as for "
                     "a semaphore, is missing",
                     held_back, plural(held_back));
}

static void add_notes(const struct trace_capture *trace_capture)
{
    struct capture *capture = trace_capture->capture;
    const struct trace_span *span = &trace_capture->span;

    if (span->unmarked_jobs)
        capture_note(capture, "%u of its jobs without markers, as the kernel refused their copies",
                     span->unmarked_jobs);
    if (span->late_jobs)
        capture_note(capture, "with %u later job%s, which ran while a queue waited for a semaphore",
                     span->late_jobs, plural(span->late_jobs));
    note_missing_work(trace_capture);
    if (trace_capture->trace.pstate != capture->device->settings->pstate)
        capture_note(capture, "at the %s clocks that another owner had set",
                     pstate_name(trace_capture->trace.pstate));
}

/* Returns the number of events that the file holds. */
static uint64_t describe_overflow(const struct trace_capture *trace_capture,
                                  const struct rgp_capture *file, bool file_is_full)
{
    struct capture *capture = trace_capture->capture;
    const struct gpu_trace *trace = &trace_capture->trace;
    struct trace_shortfall shortfall =
        trace_measure_shortfall(trace, file, rewriter_event_count(trace_capture->span.rewriter));
    uint64_t size = trace->setup.engine_bytes;
    uint64_t grown = trace_grown_bytes(file->chip, size, shortfall.needed_bytes,
                                       (uint32_t)capture->device->settings->grow_percent);
    bool lacked_memory = size < capture->buffer_size_bytes;
    capture->outcome = CAPTURE_OVERFLOWED;
    capture->overflow = (struct overflow){
        .buffer_bytes = size,
        .next_bytes = grown > size && !file_is_full ? grown : 0,
        .lacked_memory = lacked_memory,
        .exceeds_file = shortfall.needed_bytes > grown,
    };
    return shortfall.events;
}

/* The message begins with the events, whose number is the last thing to be known. */
static void note_events_first(const struct trace_capture *trace_capture, uint64_t events)
{
    struct result_notes *notes = &trace_capture->capture->notes;
    const struct result_notes others = *notes;
    *notes = (struct result_notes){0};
    rewriter_report(trace_capture->span.rewriter, trace_capture->capture, events);
    if (others.text[0])
        result_note(notes, "%s", others.text + strlen("; "));
}

static int write_file(struct trace_capture *trace_capture, struct winsys_clocks clocks)
{
    struct capture *capture = trace_capture->capture;
    struct rgp_capture file = gpu_trace_contents(&trace_capture->trace, clocks);
    shader_collector_finish(trace_capture->shaders, capture, &file.code);
    queue_events_finish(trace_capture->events, capture, &file.timeline);
    counter_samples_fit_to_work(&trace_capture->trace.counters, &file.timeline);
    file.counters = trace_capture->trace.counters;
    explain_counters(&trace_capture->trace, &capture->notes);
    bool is_shortened = rgp_shorten_traces(&file, trace_capture->trace.engines);
    uint64_t events = rewriter_event_count(trace_capture->span.rewriter);
    if (is_shortened || trace_capture->trace.overflowed)
        events = describe_overflow(trace_capture, &file, is_shortened);
    note_events_first(trace_capture, events);
    if (rgp_file_size(&file) > RGP_MAX_FILE_SIZE)
        return error_set(&capture->error, -EFBIG,
                         "the shaders alone exceed the 2 GiB of an .rgp file; capture less work");

    int result = capture_open_output(capture);
    if (result)
        return result;
    rewriter_write_context(trace_capture->span.rewriter, &capture->context);
    if (trace_capture->trace.counters.saturated) {
        context_begin_record(&capture->context, "counters_saturated");
        context_end_record(&capture->context);
    }
    result = rgp_write(capture->output.file, &file, &capture->error);
    return result ? capture_write_failed(capture, result) : 0;
}

/* The notes of a capture that has failed, or will be taken again, are never shown. */
static void tell_of_user_level(const struct trace_capture *trace_capture)
{
    struct capture *capture = trace_capture->capture;
    struct result_notes own = {0};
    explain_user_level(&trace_capture->trace.user_level,
                       capture->outcome == CAPTURE_WHOLE ? &capture->notes : &own);
    if (own.text[0])
        message("a capture has held the clocks%s", own.text);
}

void trace_file_write(struct worker_task *task)
{
    struct trace_capture *trace_capture = CONTAINER_OF(task, struct trace_capture, task);
    struct sqtt_device *sqtt = trace_capture->sqtt;
    struct capture *capture = trace_capture->capture;
    struct gpu_trace *trace = &trace_capture->trace;

    close_span(trace_capture);
    counter_saver_join(&trace_capture->counter_saver);
    bool in_use = false;
    int result = await_end(trace_capture, &in_use, &capture->error);

    struct winsys_clocks clocks = winsys_device_clocks(sqtt->winsys, &sqtt->chip, trace->pstate);
    if (in_use) {
        gpu_trace_release_clocks(trace);
    } else {
        guardian_leave_gpu(trace_capture->span.guardian);
        gpu_trace_release_gpu(trace);
    }
    if (!result) {
        add_notes(trace_capture);
        result = gpu_trace_read(trace, &capture->error);
    }
    if (!result)
        result = write_file(trace_capture, clocks);

    if (result)
        capture->outcome = CAPTURE_FAILED;
    tell_of_user_level(trace_capture);

    /* Until the files have their names, the guardian must be able to write them instead. */
    capture_close_files(capture);

    /* A trace that may still write must keep its buffers and its VMID. It keeps its guardian too,
     * which tries again to stop and save it when the program has ended. */
    if (in_use)
        shader_collector_destroy(trace_capture->shaders);
    else
        trace_capture_destroy(trace_capture);
    if (!sqtt->exiting)
        sentinels_reap(sqtt->sentinels, 0);
    capture_finish(capture);
}
