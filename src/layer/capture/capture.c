/* SPDX-License-Identifier: MIT */
/* Names a capture's file, and tells the user how it went. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "context/format.h"
#include "context_records.h"
#include "control/journal.h"
#include "core/backend.h"
#include "process.h"
#include "session_capture.h"
#include "settings/program.h"
#include "util/clock.h"
#include "util/utf8.h"

struct session_capture *session_capture_create(struct device *device,
                                               struct capture_history *history,
                                               const struct trigger_range *range)
{
    struct session_capture *current = calloc(1, sizeof(*current));
    if (!current)
        return NULL;
    current->history = history;
    current->range = *range;
    current->capture.device = device;
    current->capture.by_frame = range->by_frame;
    current->capture.first = range->first;
    current->capture.tentative = range->tentative;
    current->capture.buffer_size_bytes = history->buffer_size_bytes;
    current->capture.output.fd = current->capture.context_output.fd = -1;
    return current;
}

static int check(struct capture *capture, int result)
{
    if (result < 0)
        capture->outcome = CAPTURE_FAILED;
    return result;
}

int capture_open_output(struct capture *capture)
{
    const char *folder = capture->device->settings->output;
    int result = output_check_folder(folder, &capture->error);
    if (result == 0)
        result = output_open(&capture->output, folder, capture->device->backend->file_extension,
                             &capture->error);
    if (result == 0)
        result = output_open(&capture->context_output, folder, CONTEXT_EXTENSION, &capture->error);
    if (result < 0)
        return check(capture, result);
    context_record_start(capture);
    return capture_flush_context(capture);
}

int capture_flush_context(struct capture *capture)
{
    int result = context_flush(&capture->context, capture->context_output.fd);
    return result < 0 ? capture_write_failed(capture, result) : 0;
}

int capture_write_failed(struct capture *capture, int code)
{
    return check(capture, output_write_failed(&capture->output, code, &capture->error));
}

static const char *unit_of(const struct capture *capture)
{
    return capture->by_frame ? "frame" : "submit";
}

/* Nothing that a shell or a terminal would act on, and no hidden file or option. */
static void name_program_for_file(char *name, size_t size)
{
    const char *program = program_name();
    size_t length = utf8_fitting_length(program, size);
    memcpy(name, program, length);
    name[length] = '\0';
    text_make_printable(name);
    for (char *c = name; *c; c++) {
        if (strchr(" !\"#$%&'()*:;<>?[]^`{|}~", *c) || (c == name && (*c == '.' || *c == '-')))
            *c = '_';
    }
}

int capture_publish(struct capture *capture)
{
    char program[128], stem[NAME_MAX];
    name_program_for_file(program, sizeof(program));
    snprintf(stem, sizeof(stem), "%s_%d_%s%" PRIu64 "%s", program, (int)getpid(), unit_of(capture),
             capture->first, capture->outcome == CAPTURE_CUT ? "_truncated" : "");
    int result = output_publish(&capture->output, &capture->context_output, stem, &capture->error);
    if (result == 0)
        journal_record(JOURNAL_NAMED, capture->output.path);
    return check(capture, result);
}

void capture_note(struct capture *capture, const char *format, ...)
{
    char clause[sizeof(capture->notes)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause, sizeof(clause), format, arguments);
    va_end(arguments);
    size_t used = strlen(capture->notes);
    snprintf(capture->notes + used, sizeof(capture->notes) - used, "; %.*s",
             (int)sizeof(clause) - 3, clause);
}

struct extent {
    char text[64];
};

/* "frame 5" or "submits 0-7". */
static struct extent extent_of(const struct session_capture *current)
{
    const struct trigger_range *range = &current->range;
    const char *unit = unit_of(&current->capture);
    struct extent extent;
    if (range->last == range->first || range->last == UINT64_MAX) {
        snprintf(extent.text, sizeof(extent.text), "%s %" PRIu64, unit, range->first);
    } else {
        snprintf(extent.text, sizeof(extent.text), "%ss %" PRIu64 "-%" PRIu64, unit, range->first,
                 range->last);
    }
    return extent;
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
    if (current->range.cause == TRIGGER_SLOW_FRAME) {
        capture_note(capture, "frame %" PRIu64 " took %" PRIu64 " ms%s", current->slow_frame,
                     current->slow_frame_ns / NS_PER_MS,
                     current->slow_frame == capture->first
                         ? ""
                         : ", and this is a later one (--mode timing keeps the slow frame itself)");
    }
    if (current->ended_early)
        capture_note(capture, "the program ended during the capture");
}

static void close_output(struct session_capture *current)
{
    struct capture *capture = &current->capture;
    struct output *output = &capture->output;
    if (capture->outcome != CAPTURE_FAILED && output->fd < 0)
        check(capture, error_set(&capture->error, -1, "nothing was measured"));
    if (capture->outcome != CAPTURE_FAILED)
        check(capture, output_close(output, &capture->error));
    if (capture->context_output.fd >= 0) {
        context_record_end(current);
        if (capture_flush_context(capture) == 0)
            check(capture, output_close(&capture->context_output, &capture->error));
    }
    if (capture->outcome != CAPTURE_FAILED && !output->published)
        capture_publish(capture);
    output_abandon(output);
    output_abandon(&capture->context_output);
    context_writer_finish(&capture->context);
}

/* Frame 0 holds the start-up, and what is counted in submits need not repeat. */
static bool try_again(struct session_capture *current)
{
    const struct capture *capture = &current->capture;
    if (!capture->next_buffer_size_bytes || !capture->by_frame || capture->first == 0 ||
        current->history->is_ending || !(current->request.cut_path = strdup(capture->output.path)))
        return false;
    current->request.device = capture->device;
    current->request.buffer_size_bytes = current->history->buffer_size_bytes;
    current->request.control.count = current->range.last - current->range.first + 1;
    requests_post(&current->request);
    message("%s overflowed the trace buffer of %s for each shader engine; trying again with %s",
            extent_of(current).text, size_as_text(capture->buffer_size_bytes).text,
            size_as_text(current->request.buffer_size_bytes).text);
    return true;
}

static void note_overflow(struct capture *capture)
{
    struct size_text size = size_as_text(capture->buffer_size_bytes);
    if (capture->next_buffer_size_bytes) {
        capture_note(capture,
                     "TRUNCATED, as the trace buffer of %s for each shader engine overflowed: pass "
                     "--buffer-size %s next time",
                     size.text, size_as_text(capture->next_buffer_size_bytes).text);
    } else {
        capture_note(capture,
                     "TRUNCATED, as the trace buffer overflowed and a larger one would make the "
                     "file reach 2 GiB: next time pass --buffer-size %s with --instruction-timing "
                     "off, or capture less",
                     size.text);
    }
}

static void report(struct session_capture *current)
{
    struct capture *capture = &current->capture;
    close_output(current);
    if (capture->outcome == CAPTURE_FAILED && !capture->output.published) {
        process_message_once("no capture: %s", capture->error.text);
        request_fail(&current->request, capture->error.text);
        return;
    }

    /* A retry that the exit has cut short may hold nothing but the program's clean-up. */
    if (current->ended_early && current->request.cut_path)
        request_fail(&current->request, "the program ended");
    request_drop_cut_trace(&current->request);
    if (capture->outcome == CAPTURE_CUT) {
        if (capture->next_buffer_size_bytes > current->history->buffer_size_bytes)
            current->history->buffer_size_bytes = capture->next_buffer_size_bytes;
        if (try_again(current))
            return;
        note_overflow(capture);
    } else if (capture->outcome == CAPTURE_FAILED) {
        capture_note(capture, "INCOMPLETE: %s", capture->error.text);
    }
    note_circumstances(current);
    message("wrote %s (%s%s)", capture->output.path, extent_of(current).text, capture->notes);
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
    if (!capture->tentative || capture->outcome == CAPTURE_FAILED)
        report(current);
    free(current);
}
