/* SPDX-License-Identifier: MIT */
#include "rescue.h"

#include <errno.h>

#include "control/journal.h"
#include "save.h"
#include "tracer/explain.h"

/* The kernel runs the jobs that a dead process had queued, except after SIGKILL: then their rings
 * answer with an error at once. */
static void wait_for_rings(const struct guardian_record *record, const struct winsys_device *device)
{
    for (unsigned i = 0; i < record->ring_count && i < RECORD_MAX_RINGS; i++) {
        const struct winsys_fence last = {.ring = record->rings[i], .sequence = WINSYS_LAST_JOB};
        winsys_fence_wait(device, &last, WINSYS_JOB_TIMEOUT_NS);
    }
}

static int stop_trace(const struct guardian_record *record, struct gpu_trace *trace,
                      struct error *error)
{
    if (gpu_trace_stop_alone(trace) == 0)
        return 0;

    /* From Linux 6.18, SIGKILL leaves the address space unable to run any job (amdgpu_vm_ready).
     * Our descriptor still keeps the buffers and the VMID, so stop the trace from a new one. */
    struct winsys_device *fresh;
    struct winsys_refusal refusal;
    struct error cause;
    int result = winsys_device_open(record->node.path, &fresh, &refusal);
    if (result) {
        explain_refusal(&refusal, &cause);
    } else {
        result = gpu_trace_stop_from(trace, fresh, &cause);
        winsys_device_destroy(fresh);
    }
    if (result)
        error_set(error, result,
                  "its trace could not be stopped: %s; the GPU may go on tracing "
                  "until the next capture or a restart",
                  cause.text);
    return result;
}

static int end_trace(const struct guardian_record *record, struct rescued *rescued,
                     struct error *error)
{
    struct gpu_trace *trace = &rescued->trace;
    wait_for_rings(record, trace->device);
    bool had_stopped = gpu_trace_has_stopped(trace);
    rescued->is_cut_off = !had_stopped || !record->is_whole;

    /* Also if this trace never started: an earlier one may still be running. */
    int result = 0;
    if (record->owns_gpu && !had_stopped)
        result = stop_trace(record, trace, error);
    else if (record->has_next_status && !had_stopped)
        gpu_trace_inherit_stop(trace, record->next_status);
    gpu_trace_pass_on_stop(trace);
    if (record->owns_gpu) {
        gpu_trace_release_gpu(trace);
        explain_user_level(&trace->user_level, &rescued->notes);
    }
    if (result)
        return result;
    if (!gpu_trace_has_started(trace))
        return error_set(error, -ENODATA, "the GPU had not begun its trace");
    if (!gpu_trace_has_stopped(trace))
        return error_set(error, -ENODATA, "the next capture had taken over the GPU");
    return gpu_trace_read(trace, error);
}

int rescue(const struct guardian_record *record, int gpu_fd)
{
    /* Static, since all of it lasts until the process ends. */
    static struct chip chip;
    static struct rescued rescued;
    chip = record->chip;
    chip.name = record->chip_name;
    rescued.trace = record->trace;

    struct error error;
    struct winsys_device *device = winsys_device_adopt(gpu_fd, &record->holds);
    int result = device && gpu_trace_adopt(&rescued.trace, device, &chip)
                     ? end_trace(record, &rescued, &error)
                     : error_set(&error, -ENOMEM, "its buffers cannot be mapped");
    if (!result)
        result = save_trace(record, &rescued, &error);

    struct capture_title title = capture_title(record->program, record->pid, record->extent);
    journal_record(result ? JOURNAL_FAILED : JOURNAL_SETTLED, title.text);
    if (result)
        message("no capture of %s: the program died, and %s%s", title.text, error.text,
                rescued.notes.text);
    return result;
}
