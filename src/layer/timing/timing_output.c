/* SPDX-License-Identifier: MIT */
#include "timing_output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "capture/pass_records.h"
#include "clock_sample.h"
#include "queries.h"
#include "row_file.h"
#include "sample_log.h"

#define MAX_UNWRITTEN_CONTEXT_BYTES (256 * (size_t)1024)
/* Two clocks drift apart by some microseconds in this time. */
#define CLOCK_SAMPLE_INTERVAL_NS (250 * NS_PER_MS)

enum vendor {
    VENDOR_IMAGINATION = 0x1010,
    VENDOR_APPLE = 0x106b,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_ARM = 0x13b5,
    VENDOR_BROADCOM = 0x14e4,
    VENDOR_QUALCOMM = 0x5143,
};

struct timing_output {
    struct capture *capture;
    struct row_builder builder;
    struct row_sink sink; /* between the builder and the file */
    bool has_timed_row, has_dispatches;
    uint64_t next_clock_sample_ns;
    struct pass_records passes;
    struct sample_log samples;
    struct row_file file;
};

static void fail_for_memory(struct capture *capture)
{
    capture->outcome = CAPTURE_FAILED;
    error_set(&capture->error, -ENOMEM, "out of memory");
}

static void flush_context(struct capture *capture)
{
    if (capture->outcome == CAPTURE_FAILED)
        return;
    cpu_records_write(&capture->cpu, &capture->context);
    if (capture->context.text.count > 0)
        capture_flush_context(capture);
}

/* The context goes first, so that it describes every row that a killed program leaves. */
void timing_output_flush(struct timing_output *output)
{
    flush_context(output->capture);
    if (row_file_flush(&output->file) < 0 && output->capture->outcome != CAPTURE_FAILED)
        capture_write_failed(output->capture, output->file.status);
}

static bool merges_rows(const struct settings *settings)
{
    return settings->granularity != GRANULARITY_DRAW || settings->interval > 1;
}

static void record_method(struct capture *capture)
{
    const struct device *device = capture->device;
    struct context_writer *context = &capture->context;
    context_begin_record(context, "timing");
    context_bool(context, "merged", merges_rows(device->settings));
    context_bool(context, "software", device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
    context_end_record(context);
}

/* No two captures are likely to share these values, so they tie the context file to this CSV. */
static void record_first_row(struct capture *capture, const struct row *row)
{
    struct context_writer *context = &capture->context;
    context_begin_record(context, "first_row");
    context_uint(context, "batch", row->batch);
    context_uint(context, "event_index", row->event_index);
    context_uint(context, "draw_end", row->end_ns);
    context_end_record(context);
    flush_context(capture);
}

static void take_row(struct row_sink *sink, const struct row *row)
{
    struct timing_output *output = CONTAINER_OF(sink, struct timing_output, sink);
    if (!row->gap && !output->has_timed_row) {
        output->has_timed_row = true;
        record_first_row(output->capture, row);
    }
    if (!row->gap)
        sample_log_note_row(&output->samples, row);
    output->file.sink.take(&output->file.sink, row);
}

static void before_overflow(struct row_file *file)
{
    timing_output_flush(CONTAINER_OF(file, struct timing_output, file));
}

static void note_pipeline(struct row_builder *builder, const struct pipeline *pipeline)
{
    struct timing_output *output = CONTAINER_OF(builder, struct timing_output, builder);
    pipeline_records_add(&output->capture->pipelines, pipeline);
}

static void note_pass(struct row_builder *builder, const struct pass_description *pass,
                      const struct label_stack *labels, const struct invocations *invocations)
{
    struct timing_output *output = CONTAINER_OF(builder, struct timing_output, builder);
    const struct pass_run run = {
        .pass = pass_records_add(&output->passes, pass, labels),
        .renderpass = builder->pass_count,
        .invocations = invocations,
    };
    pass_records_add_run(&output->passes, &run);
}

struct timing_output *timing_output_open(struct capture *capture, uint64_t start_ns)
{
    const struct device *device = capture->device;
    if (capture_open_output(capture) < 0)
        return NULL;

    struct gpu_clock clock;
    gpu_clock_init(&clock, device->properties.limits.timestampPeriod, start_ns);
    struct timing_output *output = malloc(sizeof(*output));
    if (!output || !row_builder_init(&output->builder, device->settings, device->queue_count,
                                     &clock, &output->sink)) {
        free(output);
        fail_for_memory(capture);
        return NULL;
    }
    output->capture = capture;
    output->builder.note_pipeline = note_pipeline;
    output->builder.note_pass = note_pass;
    output->passes = (struct pass_records){.context = &capture->context};
    output->sink.take = take_row;
    output->has_timed_row = output->has_dispatches = false;
    output->next_clock_sample_ns = 0;
    sample_log_init(&output->samples, &capture->context);
    if (device->settings->timing == TIMING_SAMPLED)
        output->builder.command_sink = &output->samples.sink;
    row_file_init(&output->file, capture->output.file);
    output->file.before_overflow = before_overflow;

    record_method(capture);
    timing_output_flush(output);
    if (capture->outcome != CAPTURE_FAILED)
        capture_publish(capture);
    return output;
}

static void record_clocks(struct timing_output *output)
{
    struct clock_sample sample;
    int64_t gpu_ns;
    if (clock_sample_take(output->capture->device, &sample) &&
        gpu_clock_place(&output->builder.clock, sample.gpu_ticks, sample.cpu_ns, &gpu_ns))
        cpu_records_write_calibration(&output->capture->context, sample.cpu_ns, &gpu_ns);
}

void timing_output_add(struct timing_output *output, const struct timed_submission *submission)
{
    if (!row_builder_add(&output->builder, submission))
        fail_for_memory(output->capture);
    for (size_t i = 0; !output->has_dispatches && i < submission->execution_count; i++) {
        const struct timed_execution *execution = &submission->executions[i];
        output->has_dispatches =
            !execution->gap && queries_of(execution->recording)->has_dispatches;
    }
    if (output->has_timed_row && submission->seen_ns >= output->next_clock_sample_ns) {
        output->next_clock_sample_ns = monotonic_ns() + CLOCK_SAMPLE_INTERVAL_NS;
        record_clocks(output);
    }
    cpu_records_write(&output->capture->cpu, &output->capture->context);
    if (output->capture->context.text.count > MAX_UNWRITTEN_CONTEXT_BYTES)
        timing_output_flush(output);
}

/* What a timestamp between two commands does on this GPU, if the user should know. */
static const char *timestamp_caveat(const struct timing_output *output)
{
    const struct device *device = output->capture->device;
    switch (device->properties.vendorID) {
    case VENDOR_NVIDIA:
        return output->has_dispatches && device->settings->timing == TIMING_SUBMITTED
                   ? "this GPU waits at each timestamp, so dispatches did not overlap "
                     "(--timing sampled avoids that)"
                   : NULL;
    case VENDOR_APPLE:
    case VENDOR_ARM:
    case VENDOR_BROADCOM:
    case VENDOR_IMAGINATION:
    case VENDOR_QUALCOMM:
        return "this GPU draws a pass tile by tile, so single draws' times mean little "
               "(--granularity pass avoids that)";
    default:
        return NULL;
    }
}

static void note_commands(const struct timing_output *output)
{
    struct capture *capture = output->capture;
    uint64_t unisolated = output->builder.unisolated_count;
    if (capture->device->settings->timing == TIMING_ISOLATED && unisolated > 0)
        capture_note(capture,
                     "%" PRIu64
                     " command%s timed as submitted, in passes where this driver allows no barrier",
                     unisolated, plural(unisolated));

    for (enum gap gap = GAP_NONE + 1; gap < GAP_KINDS; gap++) {
        uint64_t count = output->builder.gap_counts[gap];
        if (count > 0)
            capture_note(capture, "%" PRIu64 " gap%s: %s", count, plural(count),
                         gap_texts[gap].explanation);
    }
}

static void note_results(const struct timing_output *output)
{
    static const char *const methods[] = {
        [TIMING_SUBMITTED] = "timed as submitted",
        [TIMING_ISOLATED] = "timed in isolation",
        [TIMING_SAMPLED] = "sampled, for `sqtt-capture report` to split by command",
    };
    struct capture *capture = output->capture;
    const struct settings *settings = capture->device->settings;
    const struct row_tally *written = &output->file.written;
    capture_note(capture, "%" PRIu64 " row%s, %s", written->rows, plural(written->rows),
                 methods[settings->timing]);
    /* The builder has also counted rows that never reached the file. */
    if (output->file.status == 0)
        note_commands(output);
    else if (written->rows > 0)
        capture_note(capture, "the file ends in %s %" PRIu64,
                     capture->by_frame ? "frame" : "submit",
                     capture->by_frame ? written->frame : written->submit);

    const char *caveat = timestamp_caveat(output);
    if (caveat && settings->granularity < GRANULARITY_PASS)
        capture_note(capture, "%s", caveat);
}

void timing_output_close(struct timing_output *output)
{
    struct capture *capture = output->capture;
    row_builder_finish(&output->builder);
    timing_output_flush(output);
    if (capture->outcome != CAPTURE_FAILED && !capture_ended_early(capture) &&
        row_file_mark_whole(&output->file) < 0)
        capture_write_failed(capture, output->file.status);
    note_results(output);
    pass_records_finish(&output->passes);
    sample_log_finish(&output->samples);
    free(output);
}
