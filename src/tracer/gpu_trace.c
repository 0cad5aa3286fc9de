/* SPDX-License-Identifier: MIT */
#include "tracer/gpu_trace.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/counter_ring.h"
#include "tracer/explain.h"
#include "transfer.h"
#include "winsys/job.h"

/* A guardian's stop takes milliseconds, so one that takes this long has died. */
#define INHERIT_TIMEOUT_NS (10 * NS_PER_SECOND)

/* In each status until the stop writes it. No engine reports this. */
static const struct trace_status unwritten = {
    .write_pointer = UINT32_MAX,
    .status = UINT32_MAX,
    .counter = UINT32_MAX,
};

/* The contents of the status buffer. */
struct gpu_report {
    struct trace_status engines[CHIP_MAX_ENGINES];
    uint32_t has_started;
    atomic_uint is_final; /* Set by a guardian, not by the GPU. */
};

static void emit_start(struct pm4_builder *builder, const struct trace_setup *setup)
{
    trace_emit_start(builder, setup);
    PM4_PACKET(builder, PM4_COPY_DATA, 0,
               PM4_COPY(PM4_COPY_IMMEDIATE, PM4_COPY_L2) | PM4_COPY_CONFIRM, 1, 0,
               PM4_ADDRESS(setup->status_address + offsetof(struct gpu_report, has_started)));
}

typedef void ib_emitter(struct pm4_builder *builder, const struct trace_setup *setup);

static struct gpu_trace_ib add_ib(struct gpu_trace *trace, struct pm4_builder *builder,
                                  ib_emitter *emit)
{
    size_t first = builder->count;
    emit(builder, &trace->setup);
    pm4_pad(builder);
    return (struct gpu_trace_ib){
        .address = trace->commands.address + first * sizeof(uint32_t),
        .dwords = (uint32_t)(builder->count - first),
    };
}

/* Without a command buffer it only measures. Returns the size in bytes. */
static size_t build_ibs(struct gpu_trace *trace)
{
    struct pm4_builder builder = {
        .dwords = trace->commands.cpu,
        .capacity = (size_t)trace->commands.size / 4,
    };
    trace->start = add_ib(trace, &builder, emit_start);
    trace->stop = add_ib(trace, &builder, trace_emit_stop);
    trace->wary_stop = add_ib(trace, &builder, trace_emit_wary_stop);
    return builder.count * sizeof(uint32_t);
}

/* The status buffer, and the IBs that write to it. */
static int allocate_ibs(struct gpu_trace *trace, struct winsys_refusal *refusal)
{
    int result = winsys_buffer_create(trace->device, WINSYS_MEMORY_CACHED,
                                      sizeof(struct gpu_report), &trace->status, refusal);
    if (!result)
        result = winsys_buffer_create(trace->device, WINSYS_MEMORY_COMMANDS, build_ibs(trace),
                                      &trace->commands, refusal);
    if (result)
        return result;

    trace->setup.status_address = trace->status.address;
    build_ibs(trace);
    struct gpu_report *report = trace->status.cpu;
    for (size_t engine = 0; engine < CHIP_MAX_ENGINES; engine++)
        report->engines[engine] = unwritten;
    report->has_started = false;
    report->is_final = false;
    return 0;
}

/* The trace can do without its counters. */
static void allocate_counter_ring(struct gpu_trace *trace, enum winsys_memory memory)
{
    struct spm_setup *spm = &trace->setup.spm;
    struct winsys_refusal refusal;
    if (!spm->sample_count)
        return;
    uint64_t size = spm_ring_bytes(trace->setup.chip, spm) - SPM_HEADER_BYTES;
    trace->lacks_counter_memory = winsys_buffer_create_after_page(
        trace->device, memory, size, &trace->counter_header, &trace->counter_ring, &refusal);
    if (trace->lacks_counter_memory)
        spm->sample_count = 0;
    else
        spm->address = trace->counter_ring.address - SPM_HEADER_BYTES;
}

/* Memory that is free may still be in pieces. */
static int allocate_data(struct gpu_trace *trace, enum winsys_memory memory,
                         struct winsys_refusal *refusal)
{
    struct trace_setup *setup = &trace->setup;
    for (;;) {
        int result = winsys_buffer_create(trace->device, memory, trace_data_bytes(setup),
                                          &trace->data, refusal);
        if (!result || !setup->least_engine_bytes ||
            setup->engine_bytes <= setup->least_engine_bytes)
            return result;
        uint64_t half = align_up(setup->engine_bytes / 2, TRACE_PAGE_BYTES);
        setup->engine_bytes = half > setup->least_engine_bytes ? half : setup->least_engine_bytes;
    }
}

static int allocate(struct gpu_trace *trace, struct error *error)
{
    /* A discrete card traces into VRAM, as with RADV and PAL: neither writes across the bus. */
    enum winsys_memory memory =
        trace->setup.chip->discrete ? WINSYS_MEMORY_TRACE_VRAM : WINSYS_MEMORY_TRACE_CACHED;
    struct winsys_refusal refusal;
    int result = allocate_data(trace, memory, &refusal);
    trace->setup.data_address = trace->data.address;
    if (!result) {
        allocate_counter_ring(trace, memory);
        result = allocate_ibs(trace, &refusal);
    }
    if (!result)
        return 0;
    struct error cause;
    explain_refusal(&refusal, &cause);
    return error_set(error, result, "%s; free some, or pass a smaller --buffer-size", cause.text);
}

int gpu_trace_init(struct gpu_trace *trace, struct winsys_device *device, const void *owner,
                   const struct trace_setup *setup, enum pstate pstate, struct error *error)
{
    *trace = (struct gpu_trace){.device = device, .setup = *setup};

    struct winsys_refusal refusal;
    if (winsys_tracer_acquire(device, owner, &refusal))
        return explain_refusal(&refusal, error);
    trace->holds_tracer = true;

    int result = allocate(trace, error);
    if (!result && winsys_pstate_acquire(device, pstate, &trace->pstate, &refusal))
        result = explain_refusal(&refusal, error);
    trace->holds_clocks = result == 0;
    if (result)
        gpu_trace_finish(trace);
    return result;
}

void gpu_trace_release_clocks(struct gpu_trace *trace)
{
    if (trace->holds_clocks)
        trace->user_level = winsys_pstate_release(trace->device);
    trace->holds_clocks = false;
}

void gpu_trace_release_gpu(struct gpu_trace *trace)
{
    gpu_trace_release_clocks(trace);
    if (trace->holds_tracer) {
        trace->may_have_slept = winsys_tracer_may_have_slept(trace->device);
        winsys_tracer_release(trace->device);
    }
    trace->holds_tracer = false;
}

void gpu_trace_finish(struct gpu_trace *trace)
{
    gpu_trace_release_gpu(trace);
    winsys_buffer_destroy(&trace->commands);
    winsys_buffer_destroy(&trace->status);
    winsys_buffer_destroy(&trace->data);
    winsys_buffer_destroy(&trace->copy_commands);
    winsys_buffer_destroy(&trace->readback);
    winsys_buffer_destroy(&trace->counter_header);
    winsys_buffer_destroy(&trace->counter_ring);
    free(trace->counters.items);
    trace->counters = (struct spm_samples){0};
}

bool gpu_trace_adopt(struct gpu_trace *trace, struct winsys_device *device, const struct chip *chip)
{
    trace->device = device;
    trace->setup.chip = chip;
    trace->is_adopted = true;
    /* The stop needs only the status. A large buffer that cannot be mapped fails at the reading. */
    winsys_buffer_adopt(&trace->data, device);
    winsys_buffer_adopt(&trace->counter_header, device);
    winsys_buffer_adopt(&trace->counter_ring, device);
    return winsys_buffer_adopt(&trace->status, device);
}

bool gpu_trace_has_started(const struct gpu_trace *trace)
{
    return ((const struct gpu_report *)trace->status.cpu)->has_started;
}

bool gpu_trace_has_stopped(const struct gpu_trace *trace)
{
    const struct gpu_report *report = trace->status.cpu;
    for (uint32_t engine = 0; engine < trace->setup.chip->engine_count; engine++) {
        if (chip_engine_works(trace->setup.chip, engine) &&
            memcmp(&report->engines[engine], &unwritten, sizeof(unwritten)) == 0)
            return false;
    }
    return true;
}

int gpu_trace_stop_alone(struct gpu_trace *trace)
{
    const struct winsys_own_job job = {
        .kind = PM4_RING_GRAPHICS,
        .address = trace->wary_stop.address,
        .dwords = trace->wary_stop.dwords,
    };
    struct winsys_fence fence;
    int result = winsys_submit(trace->device, &job, &fence);
    return result ? result : winsys_fence_wait(trace->device, &fence, WINSYS_JOB_TIMEOUT_NS);
}

int gpu_trace_stop_from(struct gpu_trace *trace, struct winsys_device *other, struct error *error)
{
    struct gpu_trace stand_in = {.device = other, .setup = trace->setup};
    struct winsys_refusal refusal;
    int result = allocate_ibs(&stand_in, &refusal);
    if (result) {
        explain_refusal(&refusal, error);
    } else {
        struct gpu_report *report = stand_in.status.cpu;
        report->has_started = gpu_trace_has_started(trace);
        result = gpu_trace_stop_alone(&stand_in);
        if (result)
            error_set(error, result, "the kernel refused the stop (%s)", strerror(-result));
        else
            memcpy(trace->status.cpu, report, (size_t)trace->status.size);
    }
    gpu_trace_finish(&stand_in);
    return result;
}

void gpu_trace_inherit_stop(struct gpu_trace *trace, struct winsys_buffer next)
{
    if (!winsys_buffer_adopt(&next, trace->device))
        return;
    const struct gpu_report *theirs = next.cpu;
    const uint64_t deadline_ns = monotonic_ns() + INHERIT_TIMEOUT_NS;
    while (!theirs->is_final && monotonic_ns() < deadline_ns)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);

    struct gpu_report *report = trace->status.cpu;
    if (theirs->is_final && !theirs->has_started)
        memcpy(report->engines, theirs->engines, sizeof(report->engines));
}

void gpu_trace_pass_on_stop(struct gpu_trace *trace)
{
    ((struct gpu_report *)trace->status.cpu)->is_final = true;
}

/* Copies what was written into cached system memory. */
static int leave_vram(struct gpu_trace *trace, struct error *error)
{
    struct transfer transfer = {
        .from = &trace->data,
        .piece_count = trace->engine_count,
        .to = &trace->readback,
        .commands = &trace->copy_commands,
    };
    for (size_t i = 0; i < trace->engine_count; i++) {
        transfer.pieces[i].address =
            trace->data.address + trace_engine_offset(&trace->setup, trace->engines[i].engine);
        transfer.pieces[i].size = trace->engines[i].size;
    }
    int result = transfer_run(trace, &transfer, error);

    const char *next = trace->readback.cpu;
    for (size_t i = 0; !result && i < trace->engine_count; i++) {
        trace->engines[i].data = next;
        next += trace->engines[i].size;
    }
    return result;
}

static int no_trace(const struct gpu_trace *trace, struct error *error)
{
    if (trace->may_have_slept)
        return error_set(error, -ENODATA,
                         "the GPU powered down and lost the trace, while the program or the system "
                         "was stopped; do not pause either for seconds during a capture");
    return error_set(error, -ENODATA,
                     "the GPU wrote no trace; close any other GPU profiler, and run "
                     "`sqtt-capture doctor --self-test`");
}

int gpu_trace_read(struct gpu_trace *trace, struct error *error)
{
    const struct chip *chip = trace->setup.chip;
    const struct trace_status *status = trace->status.cpu;
    const char *mapped = trace->data.cpu;
    uint64_t total_bytes = 0;
    if (!gpu_trace_has_stopped(trace))
        return no_trace(trace, error);

    for (uint32_t engine = 0; engine < chip->engine_count; engine++) {
        if (!chip_engine_works(chip, engine))
            continue;
        /* A reset register. On GFX11, where it counts from an address, it would give a length. */
        if (chip->level == GFX11 && status[engine].write_pointer == 0)
            return no_trace(trace, error);
        struct trace_extent extent = trace_measure(&trace->setup, engine, &status[engine]);
        if (extent.write_failed)
            return error_set(error, -EFAULT,
                             "shader engine %u could not write its trace (status 0x%08x); try "
                             "again with more memory free, and see dmesg",
                             engine, status[engine].status);

        trace->engines[trace->engine_count++] = (struct rgp_trace){
            .engine = engine,
            .traced_unit = chip_traced_unit(chip, engine),
            .data = mapped ? mapped + trace_engine_offset(&trace->setup, engine) : NULL,
            .size = (size_t)extent.bytes,
        };
        trace->overflowed |= extent.overflowed;
        if (extent.needed_bytes > trace->needed_bytes)
            trace->needed_bytes = extent.needed_bytes;
        total_bytes += extent.bytes;
    }

    if (total_bytes == 0)
        return no_trace(trace, error);
    int result = mapped ? 0 : leave_vram(trace, error);
    if (!result && trace->setup.spm.sample_count)
        counter_ring_read(trace);
    return result;
}

struct rgp_capture gpu_trace_contents(const struct gpu_trace *trace, struct winsys_clocks clocks)
{
    return (struct rgp_capture){
        .chip = trace->setup.chip,
        .shader_clock_mhz = clocks.shader_mhz,
        .memory_clock_mhz = clocks.memory_mhz,
        .traces = trace->engines,
        .trace_count = trace->engine_count,
        .counters = trace->counters,
        .instruction_timing = trace->setup.instruction_timing,
    };
}
