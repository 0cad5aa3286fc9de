/* SPDX-License-Identifier: MIT */
#include "guard.h"

#include "capture/context_records.h"
#include "settings/program.h"
#include "settings/settings.h"

struct guardian *guard_capture(struct capture *capture, const struct gpu_trace *trace)
{
    const struct settings *settings = capture->device->settings;
    const struct guardian_request request = {
        .trace = trace,
        .clocks = winsys_device_clocks(trace->device, trace->setup.chip, trace->pstate),
        .extent = {.by_frame = capture->by_frame, .first = capture->first, .last = UINT64_MAX},
        .program = program_name(),
        .folder = settings->output,
        .log_file = settings->log_file,
    };
    struct error error;
    struct guardian *guardian = guardian_start(&request, &error);
    if (!guardian)
        message_once(
            "this trace has no guardian, as %s; if the program dies during it, the trace is "
            "lost and stays switched on, so let the capture end",
            error.text);

    struct context_writer context = {0};
    context_record_start(capture, &context);
    guardian_add_context(guardian, &context);
    context_writer_finish(&context);
    return guardian;
}
