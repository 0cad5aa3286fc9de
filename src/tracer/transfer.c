/* SPDX-License-Identifier: MIT */
#include "transfer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "tracer/explain.h"
#include "winsys/job.h"

/* Newer kernels reset the GPU if a job runs for 2 s. This much takes 0.3 s on one PCIe 1.0 lane. */
#define COPY_JOB_BYTES (UINT64_C(64) << 20)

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

/* Slow, but a dead process's address space may be unable to run a job. The destination is plain
 * memory, which winsys_buffer_destroy() unmaps like any other. */
static int read_with_cpu(const struct transfer *transfer, uint64_t total_bytes, struct error *error)
{
    char *to =
        mmap(NULL, (size_t)total_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (to == MAP_FAILED)
        return error_set(error, -ENOMEM, "there is no memory to read the trace into");
    *transfer->to = (struct winsys_buffer){.size = total_bytes, .cpu = to};

    for (size_t i = 0; i < transfer->piece_count; i++) {
        size_t size = (size_t)transfer->pieces[i].size;
        if (!winsys_buffer_read(transfer->from,
                                transfer->pieces[i].address - transfer->from->address, to, size))
            return error_set(error, -EIO, "the trace's buffer cannot be mapped");
        to += size;
    }
    return 0;
}

static int lack_of_memory(const struct winsys_refusal *refusal, struct error *error)
{
    struct error cause;
    int result = explain_refusal(refusal, &cause);
    return error_set(error, result, "%s; free some, or capture less work", cause.text);
}

int transfer_run(const struct gpu_trace *trace, const struct transfer *transfer,
                 struct error *error)
{
    const struct chip *chip = trace->setup.chip;
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < transfer->piece_count; i++)
        total_bytes += transfer->pieces[i].size;
    if (trace->is_adopted)
        return read_with_cpu(transfer, total_bytes, error);

    struct winsys_refusal refusal;
    int result = winsys_buffer_create(trace->device, WINSYS_MEMORY_READBACK, total_bytes,
                                      transfer->to, &refusal);
    if (result)
        return lack_of_memory(&refusal, error);

    struct pm4_builder builder = {0};
    for (uint64_t begin = 0; begin < total_bytes; begin += COPY_JOB_BYTES)
        emit_copies(transfer, chip->level, &builder, begin);
    result = winsys_buffer_create(trace->device, WINSYS_MEMORY_COMMANDS,
                                  builder.count * sizeof(uint32_t), transfer->commands, &refusal);
    if (result)
        return lack_of_memory(&refusal, error);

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
            result = winsys_fence_wait(trace->device, &fence, WINSYS_JOB_TIMEOUT_NS);
    }
    if (result)
        return error_set(error, result, "cannot copy the trace out of VRAM (%s); see dmesg",
                         strerror(-result));
    return 0;
}
