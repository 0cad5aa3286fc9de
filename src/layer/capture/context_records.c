/* SPDX-License-Identifier: MIT */
#include "context_records.h"

#include <unistd.h>

#include "context/format.h"
#include "core/backend.h"
#include "settings/program.h"
#include "settings/settings.h"

static void record_choice(struct context_writer *context, const char *option, unsigned value)
{
    context_text(context, option, setting_choice_word(option, value).text);
}

/* Only the settings that apply in the capture's mode. */
static void record_settings(const struct capture *capture, struct context_writer *context)
{
    const struct settings *settings = capture->device->settings;
    bool is_trace = capture->device->backend->mode == MODE_SQTT;
    context_begin_object(context, "settings");
    record_choice(context, "mode", capture->device->backend->mode);
    record_choice(context, "probe", settings->probe);
    if (is_trace || settings->pstate_given)
        record_choice(context, "pstate", settings->pstate);
    if (is_trace) {
        context_uint(context, "buffer_size_bytes", capture->buffer_size_bytes);
        context_bool(context, "instruction_timing", settings->instruction_timing);
        context_bool(context, "counters", settings->counters);
    } else {
        record_choice(context, "timing", settings->timing);
        record_choice(context, "granularity", settings->granularity);
        context_uint(context, "interval", settings->interval);
    }
    context_bool(context, "shader_details", settings->shader_details);
    if (settings->frame_label)
        context_text(context, "frame_label", settings->frame_label);
    if (settings->slow_frame_ns)
        context_uint(context, "slow_frame_ns", settings->slow_frame_ns);
    context_end_object(context);
}

void context_record_start(const struct capture *capture, struct context_writer *context)
{
    const VkPhysicalDeviceProperties *properties = &capture->device->properties;
    context_begin_record(context, "capture");
    context_text(context, "format", CONTEXT_FORMAT);
    context_uint(context, "version", CONTEXT_VERSION);
    context_text(context, "layer_version", SQTT_CAPTURE_VERSION);
    context_text(context, "program", program_name());
    context_int(context, "pid", getpid());
    context_text(context, "device", properties->deviceName);
    context_uint(context, "vendor_id", properties->vendorID);
    context_uint(context, "device_id", properties->deviceID);
    context_uint(context, "driver_version", properties->driverVersion);
    context_text(context, "unit", capture->by_frame ? "frame" : "submit");
    context_uint(context, "first", capture->first);
    record_settings(capture, context);
    context_end_record(context);
}

void context_record_end(struct session_capture *current)
{
    struct context_writer *context = &current->capture.context;
    const char *outcome = current->capture.outcome == CAPTURE_FAILED       ? "failed"
                          : current->capture.outcome == CAPTURE_OVERFLOWED ? "overflowed"
                          : current->missed_submits                        ? "missed submits"
                          : current->capture.lacks_work                    ? "work held back"
                          : current->ended_early                           ? "program ended"
                                                                           : "complete";
    cpu_records_write(&current->capture.cpu, context);
    cpu_records_write_calibration(context, monotonic_ns(), NULL);
    context_begin_record(context, "end");
    context_text(context, "outcome", outcome);
    context_end_record(context);
}
