/* SPDX-License-Identifier: MIT */
/* All that one trace holds of the GPU: clocks, VMID, buffers and its prebuilt IBs. No Vulkan. */
#pragma once

#include "rgp/writer.h"
#include "sqtt/trace.h"
#include "winsys/buffer.h"
#include "winsys/pstate.h"

struct gpu_trace_ib {
    uint64_t address;
    uint32_t dwords;
};

struct gpu_trace {
    struct winsys_device *device;
    struct trace_setup setup;
    struct gpu_trace_ib start, stop, wary_stop;
    enum pstate pstate; /* in force during the trace */
    bool holds_clocks, holds_tracer;
    bool is_adopted; /* by the guardian */
    struct winsys_buffer commands, status, data;
    /* The ring's header ends the first, which the CPU can poll. Its samples fill the second. */
    struct winsys_buffer counter_header, counter_ring;
    bool lacks_counter_memory;

    /* From gpu_trace_release_gpu(). */
    struct winsys_user_level user_level;
    bool may_have_slept;

    /* From gpu_trace_read(). */
    struct winsys_buffer readback, copy_commands; /* only if `data` is in VRAM */
    struct rgp_trace engines[CHIP_MAX_ENGINES];
    size_t engine_count;
    struct spm_samples counters;
    bool overflowed;
    uint64_t needed_bytes; /* by the fullest engine, as far as is known */
};

/* `setup` lacks only its addresses. `owner` stands for the VkDevice. On failure nothing is held. */
int gpu_trace_init(struct gpu_trace *trace, struct winsys_device *device, const void *owner,
                   const struct trace_setup *setup, enum pstate pstate, struct error *error);

void gpu_trace_release_clocks(struct gpu_trace *trace);

/* Gives back the clocks and the VMID. The trace must not be running. */
void gpu_trace_release_gpu(struct gpu_trace *trace);

/* After the stop has run: measures the engines and brings their tokens within the CPU's reach.
 * Counters that cannot be read are left out, and are no failure. */
int gpu_trace_read(struct gpu_trace *trace, struct error *error);

/* After that: the file, but for its shaders and queue events. It points into `trace`. */
struct rgp_capture gpu_trace_contents(const struct gpu_trace *trace, struct winsys_clocks clocks);

/* Gives back everything. The trace must not be running. */
void gpu_trace_finish(struct gpu_trace *trace);

/* What the guardian needs. An adopted trace is never finished: it lasts as long as the process. */

/* Makes usable a copy of the structure as gpu_trace_init() left it in a process that has died.
 * False if its buffers cannot be mapped. */
bool gpu_trace_adopt(struct gpu_trace *trace, struct winsys_device *device,
                     const struct chip *chip);

/* Whether the GPU has run the start, or a stop. */
bool gpu_trace_has_started(const struct gpu_trace *trace);
bool gpu_trace_has_stopped(const struct gpu_trace *trace);

/* Runs the wary stop as a job of its own, and waits for it. */
int gpu_trace_stop_alone(struct gpu_trace *trace);

/* The same from `other`, another open file of the GPU, which has its own address space. */
int gpu_trace_stop_from(struct gpu_trace *trace, struct winsys_device *other, struct error *error);

/* For a trace whose stop did not run. `next` is a copy of the next trace's `status`. If that trace
 * never started, its guardian's stop has ended an earlier one, so this takes over what that stop
 * reported. It waits, up to a limit, for that guardian's gpu_trace_pass_on_stop(). */
void gpu_trace_inherit_stop(struct gpu_trace *trace, struct winsys_buffer next);
/* Says that the trace's status will not change any more. */
void gpu_trace_pass_on_stop(struct gpu_trace *trace);
