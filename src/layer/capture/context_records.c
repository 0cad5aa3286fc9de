/* SPDX-License-Identifier: MIT */
#include "context_records.h"

#include <unistd.h>

#include "context/format.h"
#include "core/backend.h"
#include "settings/program.h"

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
    context_end_record(context);
}

void context_record_end(struct session_capture *current)
{
    struct context_writer *context = &current->capture.context;
    const char *outcome = current->capture.outcome == CAPTURE_FAILED ? "failed"
                          : current->capture.outcome == CAPTURE_CUT  ? "overflowed"
                          : current->missed_submits                  ? "missed submits"
                          : current->ended_early                     ? "program ended"
                                                                     : "complete";
    context_begin_record(context, "end");
    context_text(context, "outcome", outcome);
    context_end_record(context);
}
