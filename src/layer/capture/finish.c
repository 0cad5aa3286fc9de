/* SPDX-License-Identifier: MIT */
/* The end of a capture: tells the user, and whoever asked for it, how it went. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/device.h"
#include "retry.h"
#include "session_capture.h"
#include "util/clock.h"

static void note_hitches(struct capture *capture, const struct hitches *hitches)
{
    const struct settings *settings = capture->device->settings;
    if (hitches->count > 1)
        capture_note(capture, "%" PRIu64 " slow frames", hitches->count);
    capture_note(capture,
                 "frame %" PRIu64 " took %" PRIu64 " ms, and `sqtt-capture report` says why",
                 hitches->worst_frame, hitches->worst_ns / NS_PER_MS);
    if (settings->timing == TIMING_ISOLATED ||
        (settings->timing == TIMING_SUBMITTED && settings->granularity < GRANULARITY_PASS))
        capture_note(
            capture,
            "timing single commands slows every frame (leave out --granularity and --timing)");
    if (hitches->reached_limit)
        capture_note(capture, "no more are recorded, as --max-hitches is %" PRIu64,
                     settings->max_hitches);
}

static void note_circumstances(struct session_capture *current)
{
    static const char *const frame_ends[] = {
        [FRAME_SOURCE_AMD_LABEL] = "AmdFrameBegin and AmdFrameEnd labels",
        [FRAME_SOURCE_EXTENSION] = FRAME_BOUNDARY_EXTENSION,
        [FRAME_SOURCE_VR_MARKER] = "the VR frame marker",
        [FRAME_SOURCE_LABEL] = "--frame-label",
    };
    struct capture *capture = &current->capture;
    if (capture->by_frame && frame_ends[current->frame_source])
        capture_note(capture, "frames counted by %s", frame_ends[current->frame_source]);
    if (current->range.cause == TRIGGER_SLOW_FRAME)
        capture_note(capture,
                     "frame %" PRIu64 " took %" PRIu64
                     " ms, and this is a later one (--mode timing keeps the slow frame itself)",
                     current->hitches.worst_frame, current->hitches.worst_ns / NS_PER_MS);
    if (current->range.cause == TRIGGER_HITCH)
        note_hitches(capture, &current->hitches);
    if (current->missed_submits)
        capture_note(capture,
                     "INCOMPLETE: %" PRIu64
                     " submit%s went by while another was waiting in the driver",
                     current->missed_submits, plural(current->missed_submits));
    if (capture->cpu.lost_count)
        capture_note(capture,
                     "%" PRIu64
                     " of the CPU's calls and frame times were not kept (capture fewer frames)",
                     capture->cpu.lost_count);
    if (current->ended_early)
        capture_note(capture, "the program ended during the capture");
}

static void report(struct session_capture *current)
{
    struct capture *capture = &current->capture;
    capture_close_files(capture);
    if (capture->outcome == CAPTURE_FAILED && !capture->output.published) {
        message_once("no capture: %s", capture->error.text);
        request_fail(&current->request, capture->error.text);
        return;
    }

    /* A retry that the exit has cut short may hold nothing but the program's clean-up. */
    if (current->ended_early && current->request.overflowed_path)
        request_fail(&current->request, "the program ended");
    request_drop_overflowed_trace(&current->request);
    if (capture->outcome == CAPTURE_OVERFLOWED && retry_after_overflow(current))
        return;
    if (capture->outcome == CAPTURE_FAILED)
        capture_note(capture, "INCOMPLETE: %s", capture->error.text);
    note_circumstances(current);
    result_announce(capture->output.path, session_capture_extent(current), &capture->notes);
    if (capture->outcome == CAPTURE_FAILED) {
        struct error problem;
        error_set(&problem, 0, "%s is incomplete: %s", capture->output.path, capture->error.text);
        request_fail(&current->request, problem.text);
    }
    request_succeed(&current->request, capture->output.path);
}

void capture_finish(struct capture *capture)
{
    struct session_capture *current = CONTAINER_OF(capture, struct session_capture, capture);
    if (!capture->is_recorder || capture->outcome == CAPTURE_FAILED)
        report(current);
    else if (capture->notes.text[0])
        message("--slow-frame has stopped recording%s", capture->notes.text);
    /* A thread that has called exit() in a signal handler may hold the recycler's lock. */
    if (!worker_is_stopping(&capture->device->worker))
        recycler_empty(&capture->device->recycler);
    free(current);
}
