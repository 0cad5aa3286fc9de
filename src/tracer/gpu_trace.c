/* SPDX-License-Identifier: MIT */
#include "tracer/gpu_trace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/explain.h"
#include "util/clock.h"
#include "winsys/job.h"

/* Longer than the kernel lets a job run. */
#define COPY_TIMEOUT_NS (70 * NS_PER_SECOND)
/* Newer kernels reset the GPU if a job runs for 2 s. This much takes 0.3 s on one PCIe 1.0 lane. */
#define COPY_JOB_BYTES (UINT64_C(64) << 20)

/* In each status until the stop writes it. No engine reports this. */
static const struct trace_status unwritten = {UINT32_MAX, UINT32_MAX, UINT32_MAX};

typedef void ib_emitter(struct pm4_builder *builder, const struct trace_setup *setup);

static struct gpu_trace_ib add_ib(struct gpu_trace *trace, struct pm4_builder *builder,
                                  ib_emitter *emit)
{
    size_t first = builder->count;
    emit(builder, &trace->setup);
    pm4_pad(builder);
    return (struct gpu_trace_ib){trace->commands.address + first * sizeof(uint32_t),
                                 (uint32_t)(builder->count - first)};
}

/* Without a command buffer it only measures. Returns the size in bytes. */
static size_t build_ibs(struct gpu_trace *trace)
{
    struct pm4_builder builder = {trace->commands.cpu, 0, (size_t)trace->commands.size / 4};
    trace->start = add_ib(trace, &builder, trace_emit_start);
    trace->stop = add_ib(trace, &builder, trace_emit_stop);
    trace->wary_stop = add_ib(trace, &builder, trace_emit_wary_stop);
    return builder.count * sizeof(uint32_t);
}

static int allocate(struct gpu_trace *trace, struct error *error)
{
    /* As RADV and PAL place it: no driver traces across the bus. */
    enum winsys_memory memory =
        trace->setup.chip->discrete ? WINSYS_MEMORY_TRACE_VRAM : WINSYS_MEMORY_TRACE_CACHED;
    struct error cause;
    int result = winsys_buffer_create(trace->device, memory, trace_data_bytes(&trace->setup),
                                      &trace->data, &cause);
    if (!result)
        result = winsys_buffer_create(trace->device, WINSYS_MEMORY_CACHED,
                                      CHIP_MAX_ENGINES * sizeof(struct trace_status),
                                      &trace->status, &cause);
    if (!result)
        result = winsys_buffer_create(trace->device, WINSYS_MEMORY_COMMANDS, build_ibs(trace),
                                      &trace->commands, &cause);
    if (result)
        return error_set(error, result, "%s; free some, or pass a smaller --buffer-size",
                         cause.text);

    /* The IBs have room for counters, but the trace can do without them. */
    struct spm_setup *spm = &trace->setup.spm;
    if (spm->sample_count &&
        winsys_buffer_create(trace->device, memory, spm_ring_bytes(trace->setup.chip, spm),
                             &trace->counter_ring, &cause)) {
        spm->sample_count = 0;
        trace->lacks_counter_memory = true;
    }
    spm->address = trace->counter_ring.address;
    trace->setup.data_address = trace->data.address;
    trace->setup.status_address = trace->status.address;
    build_ibs(trace);
    for (size_t engine = 0; engine < CHIP_MAX_ENGINES; engine++)
        ((struct trace_status *)trace->status.cpu)[engine] = unwritten;
    return 0;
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
    winsys_buffer_destroy(&trace->counter_ring);
    free(trace->counters.items);
    trace->counters = (struct spm_samples){0};
}

/* Pieces of VRAM on their way into cached system memory, where they lie one after the other. */
struct transfer {
    struct {
        uint64_t address, size;
    } pieces[CHIP_MAX_ENGINES];
    size_t piece_count;
    /* The caller destroys these, also after a failure. */
    struct winsys_buffer *to, *commands;
};

/* Emits the copies that fill the destination from `begin`, for one job. */
static void emit_copies(const struct transfer *transfer, enum gfx_level level,
                        struct pm4_builder *builder, uint64_t begin)
{
    uint64_t piece_begin = 0, end = begin + COPY_JOB_BYTES;
    for (size_t i = 0; i < transfer->piece_count; i++) {
        uint64_t piece_end = piece_begin + transfer->pieces[i].size;
        uint64_t first = begin > piece_begin ? begin : piece_begin;
        uint64_t last = end < piece_end ? end : piece_end;
        if (first < last)
            trace_emit_copy(builder, level, transfer->to->address + first,
                            transfer->pieces[i].address + first - piece_begin, last - first);
        piece_begin = piece_end;
    }
    pm4_pad(builder);
}

static int run_transfer(const struct gpu_trace *trace, const struct transfer *transfer,
                        struct error *error)
{
    const struct chip *chip = trace->setup.chip;
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < transfer->piece_count; i++)
        total_bytes += transfer->pieces[i].size;
    struct error cause;
    int result = winsys_buffer_create(trace->device, WINSYS_MEMORY_READBACK, total_bytes,
                                      transfer->to, &cause);
    if (result)
        return error_set(error, result, "%s; free some, or capture less work", cause.text);

    struct pm4_builder builder = {0};
    for (uint64_t begin = 0; begin < total_bytes; begin += COPY_JOB_BYTES)
        emit_copies(transfer, chip->level, &builder, begin);
    result = winsys_buffer_create(trace->device, WINSYS_MEMORY_COMMANDS,
                                  builder.count * sizeof(uint32_t), transfer->commands, error);
    if (result)
        return result;

    builder = (struct pm4_builder){.dwords = transfer->commands->cpu, .capacity = builder.count};
    for (uint64_t begin = 0; !result && begin < total_bytes; begin += COPY_JOB_BYTES) {
        size_t first = builder.count;
        emit_copies(transfer, chip->level, &builder, begin);
        struct winsys_own_job job = {
            /* On the compute ring it does not hold up the program's next frame. */
            .kind = chip->compute_ring_is_broken ? PM4_RING_GRAPHICS : PM4_RING_COMPUTE,
            .address = transfer->commands->address + first * sizeof(uint32_t),
            .dwords = (uint32_t)(builder.count - first),
            .readback = transfer->to,
        };
        struct winsys_fence fence;
        result = winsys_submit(trace->device, &job, &fence);
        if (!result)
            result = winsys_fence_wait(trace->device, &fence, COPY_TIMEOUT_NS);
    }
    if (result)
        return error_set(error, result, "cannot copy the trace out of VRAM (%s); see dmesg",
                         strerror(-result));
    return 0;
}

/* Copies what was written into cached system memory. */
static int leave_vram(struct gpu_trace *trace, struct error *error)
{
    struct transfer transfer = {
        .piece_count = trace->engine_count,
        .to = &trace->readback,
        .commands = &trace->copy_commands,
    };
    for (size_t i = 0; i < trace->engine_count; i++) {
        transfer.pieces[i].address =
            trace->data.address + trace_engine_offset(&trace->setup, trace->engines[i].engine);
        transfer.pieces[i].size = trace->engines[i].size;
    }
    int result = run_transfer(trace, &transfer, error);

    const char *next = trace->readback.cpu;
    for (size_t i = 0; !result && i < trace->engine_count; i++) {
        trace->engines[i].data = next;
        next += trace->engines[i].size;
    }
    return result;
}

/* Part of the counters' ring: where it lies, or in `copy`, which the caller destroys. NULL after a
 * failure. */
static const void *view_ring(const struct gpu_trace *trace, uint64_t offset, uint64_t size,
                             struct winsys_buffer *copy)
{
    if (trace->counter_ring.cpu)
        return (const char *)trace->counter_ring.cpu + offset;
    winsys_buffer_destroy(copy);
    struct winsys_buffer commands = {0};
    const struct transfer transfer = {
        .pieces = {{.address = trace->counter_ring.address + offset, .size = size}},
        .piece_count = 1,
        .to = copy,
        .commands = &commands,
    };
    struct error error;
    int result = run_transfer(trace, &transfer, &error);
    winsys_buffer_destroy(&commands);
    return result ? NULL : copy->cpu;
}

static void read_counters(struct gpu_trace *trace)
{
    const uint64_t line_bytes = 32;
    const struct chip *chip = trace->setup.chip;
    const struct spm_setup *spm = &trace->setup.spm;
    struct winsys_buffer copy = {0};
    const uint32_t *header = view_ring(trace, 0, line_bytes, &copy);
    uint32_t write_pointer = header ? *header : 0;
    const uint64_t *last =
        header ? view_ring(trace, spm_last_timestamp_offset(chip, spm), line_bytes, &copy) : NULL;
    uint64_t written = last ? spm_written_bytes(chip, spm, write_pointer, *last) : 0;
    const void *ring = last ? view_ring(trace, 0, written, &copy) : NULL;
    trace->lacks_counter_memory = !ring || !spm_read(chip, spm, ring, written, &trace->counters);
    winsys_buffer_destroy(&copy);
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

    for (uint32_t engine = 0; engine < chip->engine_count; engine++) {
        if (!chip_engine_works(chip, engine))
            continue;
        if (memcmp(&status[engine], &unwritten, sizeof(unwritten)) == 0)
            return no_trace(trace, error);
        /* A reset register. On GFX11, where it counts from an address, it would give a length. */
        if (trace->may_have_slept && status[engine].write_pointer == 0)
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
        read_counters(trace);
    return result;
}
