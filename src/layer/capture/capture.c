/* SPDX-License-Identifier: MIT */
/* Creates a capture, and opens, publishes and closes its files. */
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "context/format.h"
#include "context_records.h"
#include "control/journal.h"
#include "core/backend.h"
#include "result/file_name.h"
#include "session_capture.h"
#include "settings/program.h"
#include "util/clock.h"

/* Tells the wrapper, which accounts for every capture in its last message. */
static void record_in_journal(const struct capture *capture, enum journal_event event)
{
    const struct capture_extent start = {.by_frame = capture->by_frame,
                                         .first = capture->named_after};
    journal_record(event, capture_title(program_name(), getpid(), start).text);
}

/* Frames are taken to be as long as the latest. Of submits nothing is known. */
static uint64_t expected_ns(const struct capture_history *history,
                            const struct trigger_range *range)
{
    const uint64_t guess_ns = 50 * NS_PER_MS, most_counted = 10000;
    uint64_t count =
        range->last - range->first < most_counted ? range->last - range->first + 1 : most_counted;
    return count * (range->by_frame && history->frame_ns ? history->frame_ns : guess_ns);
}

struct session_capture *session_capture_create(struct device *device,
                                               struct capture_history *history,
                                               const struct trigger_range *range,
                                               uint64_t named_after)
{
    struct session_capture *current = calloc(1, sizeof(*current));
    if (!current)
        return NULL;
    current->history = history;
    current->range = *range;
    current->capture.device = device;
    current->capture.pipelines.context = &current->capture.context;
    current->capture.by_frame = range->by_frame;
    current->capture.first = range->first;
    current->capture.named_after = named_after;
    current->capture.is_recorder = range->cause == TRIGGER_RECORDER;
    current->capture.buffer_size_bytes = history->buffer_size_bytes;
    current->capture.expected_ns = expected_ns(history, range);
    if (!current->capture.is_recorder)
        record_in_journal(&current->capture, JOURNAL_STARTED);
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

    /* The first record goes ahead of any that the back end has already added. */
    struct context_writer start = {0};
    context_record_start(capture, &start);
    result = context_flush(&start, capture->context_output.file);
    context_writer_finish(&start);
    return result < 0 ? capture_write_failed(capture, result) : 0;
}

int capture_flush_context(struct capture *capture)
{
    int result = context_flush(&capture->context, capture->context_output.file);
    return result < 0 ? capture_write_failed(capture, result) : 0;
}

bool capture_ended_early(struct capture *capture)
{
    return CONTAINER_OF(capture, struct session_capture, capture)->ended_early;
}

int capture_write_failed(struct capture *capture, int code)
{
    return check(capture, output_write_failed(&capture->output, code, &capture->error));
}

int capture_publish(struct capture *capture)
{
    /* It does not use `range`, which the session may still be changing. */
    const struct capture_extent start = {.by_frame = capture->by_frame,
                                         .first = capture->named_after};
    struct file_stem stem = capture_file_stem(program_name(), getpid(), start, capture->outcome);
    int result =
        output_publish(&capture->output, &capture->context_output, stem.text, &capture->error);
    if (result == 0) {
        journal_record(JOURNAL_NAMED, capture->output.path);
        record_in_journal(capture, JOURNAL_SETTLED);
    }
    return check(capture, result);
}

void capture_note(struct capture *capture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    result_vnote(&capture->notes, format, arguments);
    va_end(arguments);
}

void capture_close_files(struct capture *capture)
{
    struct session_capture *current = CONTAINER_OF(capture, struct session_capture, capture);
    if (capture->files_are_closed)
        return;
    capture->files_are_closed = true;

    struct output *output = &capture->output;
    if (capture->outcome != CAPTURE_FAILED && !output->file.is_open)
        check(capture, error_set(&capture->error, -1, "nothing was measured"));
    if (capture->outcome != CAPTURE_FAILED)
        check(capture, output_close(output, &capture->error));
    if (capture->context_output.file.is_open) {
        context_record_end(current);
        if (capture_flush_context(capture) == 0)
            check(capture, output_close(&capture->context_output, &capture->error));
    }
    if (capture->outcome != CAPTURE_FAILED && !output->published)
        capture_publish(capture);
    if (capture->outcome != CAPTURE_FAILED)
        journal_record(JOURNAL_CLOSED, output->path);
    if (!output->published)
        record_in_journal(capture, JOURNAL_FAILED);
    output_abandon(output);
    output_abandon(&capture->context_output);
    pipeline_records_finish(&capture->pipelines);
    context_writer_finish(&capture->context);
}
