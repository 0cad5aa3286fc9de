/* SPDX-License-Identifier: MIT */
#include "save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "context/format.h"
#include "context/writer.h"
#include "control/journal.h"
#include "result/file_name.h"
#include "tracer/explain.h"
#include "tracer/queue_times.h"
#include "util/output.h"

/* The block of timestamps that was read last. */
struct timestamp_block {
    struct winsys_buffer buffer;
    struct timestamps items[TIMESTAMP_BLOCK_BYTES / sizeof(struct timestamps)];
};

static const struct timestamps *read_timestamps(struct timestamp_block *block,
                                                const struct recorded_event *recorded)
{
    size_t index = recorded->block_offset / sizeof(struct timestamps);
    if (!recorded->block_handle || index >= ARRAY_LENGTH(block->items))
        return NULL;
    if (block->buffer.handle != recorded->block_handle) {
        block->buffer.handle = recorded->block_handle;
        if (!winsys_buffer_read(&block->buffer, 0, block->items, sizeof(block->items)))
            memset(block->items, 0, sizeof(block->items));
    }
    return &block->items[index];
}

/* `events` has room for all that were recorded. */
static struct rgp_timeline build_timeline(const struct guardian_record *record,
                                          struct winsys_device *device,
                                          struct rgp_queue_event *events)
{
    struct timestamp_block block = {.buffer = {.device = device, .size = TIMESTAMP_BLOCK_BYTES}};
    struct queue_clock clocks[RECORD_MAX_QUEUES];
    for (size_t i = 0; i < RECORD_MAX_QUEUES; i++)
        clocks[i] = (struct queue_clock){
            .sample = record->has_clock_sample ? &record->clock_sample : NULL,
            .timestamp_khz = record->chip.timestamp_clock_khz,
        };

    size_t count = 0;
    for (unsigned i = 0; i < record->event_count; i++) {
        const struct recorded_event *recorded = &record->events[i];
        events[count] = recorded->event;
        if (recorded->event.queue < record->queue_count &&
            queue_clock_time_event(&clocks[recorded->event.queue], &events[count],
                                   read_timestamps(&block, recorded)))
            count++;
    }
    return (struct rgp_timeline){
        .queues = record->queues,
        .queue_count = record->queue_count,
        .events = events,
        .event_count = count,
        .clock_samples = &record->clock_sample,
        .clock_sample_count = record->has_clock_sample,
    };
}

static int write_context(const struct guardian_record *record, const struct rgp_capture *contents,
                         enum capture_outcome outcome, struct descriptor file)
{
    struct context_writer context = {0};
    if (contents->counters.saturated) {
        context_begin_record(&context, "counters_saturated");
        context_end_record(&context);
    }
    context_begin_record(&context, "end");
    context_text(&context, "outcome",
                 outcome == CAPTURE_CUT_OFF      ? "cut off"
                 : outcome == CAPTURE_OVERFLOWED ? "overflowed"
                                                 : "complete");
    context_end_record(&context);
    int result = descriptor_write(file, record->context, record->context_bytes);
    if (!result)
        result = context_flush(&context, file);
    context_writer_finish(&context);
    return result;
}

static int write_files(const struct guardian_record *record, const struct rgp_capture *contents,
                       enum capture_outcome outcome, struct output *trace, struct error *error)
{
    struct output context = {0};
    int result = output_check_folder(record->folder, error);
    if (!result)
        result = output_open(trace, record->folder, ".rgp", error);
    if (!result)
        result = output_open(&context, record->folder, CONTEXT_EXTENSION, error);
    if (!result) {
        result = rgp_write(trace->file, contents, error);
        if (!result)
            result = write_context(record, contents, outcome, context.file);
        if (result)
            output_write_failed(trace, result, error);
    }
    if (!result)
        result = output_close(trace, error);
    if (!result)
        result = output_close(&context, error);
    if (!result) {
        struct file_stem stem =
            capture_file_stem(record->program, record->pid, record->extent, outcome);
        result = output_publish(trace, &context, stem.text, error);
    }
    output_abandon(trace);
    output_abandon(&context);
    return result;
}

static void add_notes(const struct guardian_record *record, struct rescued *rescued,
                      const struct shader_results *shaders, bool is_truncated)
{
    struct result_notes *notes = &rescued->notes;
    result_note(notes, "%zu shader%s", shaders->shader_count, plural(shaders->shader_count));
    if (shaders->unreadable || shaders->out_of_memory)
        result_note(notes, "some shaders are missing");
    explain_counters(&rescued->trace, notes);
    if (record->event_count == RECORD_MAX_EVENTS)
        result_note(notes, "its last queue events are missing");
    if (is_truncated)
        result_note(notes, "TRUNCATED, as the trace buffer overflowed");
    if (rescued->is_cut_off)
        result_note(notes,
                    "CUT OFF, as the program died during it: it holds the work that had finished");
    else
        result_note(notes, "saved after the program had died");
}

static int save_with(const struct guardian_record *record, struct rescued *rescued,
                     const struct shader_results *shaders, struct rgp_queue_event *events,
                     struct error *error)
{
    struct gpu_trace *trace = &rescued->trace;
    struct rgp_capture contents = gpu_trace_contents(trace, record->clocks);
    contents.code = shaders->code;
    contents.timeline = build_timeline(record, trace->device, events);
    contents.cut_off = rescued->is_cut_off;
    bool is_truncated = rgp_shorten_traces(&contents, trace->engines) || trace->overflowed;
    enum capture_outcome outcome = rescued->is_cut_off ? CAPTURE_CUT_OFF
                                   : is_truncated      ? CAPTURE_OVERFLOWED
                                                       : CAPTURE_WHOLE;

    struct output output = {0};
    int result = write_files(record, &contents, outcome, &output, error);
    if (result)
        return result;
    add_notes(record, rescued, shaders, is_truncated);
    result_announce(output.path, record->extent, &rescued->notes);
    journal_record(rescued->is_cut_off ? JOURNAL_CUT_OFF_FILE : JOURNAL_FILE, output.path);
    return 0;
}

int save_trace(const struct guardian_record *record, struct rescued *rescued, struct error *error)
{
    struct shader_results shaders;
    struct shader_recovery *recovery = shader_journal_recover(
        record->shader_journal, sizeof(record->shader_journal), rescued->trace.setup.chip,
        winsys_device_fd(rescued->trace.device), &shaders);
    struct rgp_queue_event *events = calloc((size_t)record->event_count + 1, sizeof(*events));
    int result = recovery && events ? save_with(record, rescued, &shaders, events, error)
                                    : error_set(error, -ENOMEM, "memory ran out");
    free(events);
    shader_recovery_destroy(recovery);
    return result;
}
