/* SPDX-License-Identifier: MIT */
/* How much memory a trace gets, and how much one that overflowed would have needed. No Vulkan. */
#pragma once

#include "rgp/writer.h"
#include "tracer/gpu_trace.h"

/* Sizes are for each shader engine, in whole pages, and within the file's limit. */
struct trace_wish {
    uint64_t least_bytes;  /* Allocated even if that evicts other buffers. */
    uint64_t wanted_bytes; /* Allocated as far as memory is free. */
    bool counters;
    uint64_t expected_ns;
};

/* Fills the sizes and `spm` of `setup`, which has its chip, from `free_bytes` of GPU memory. */
void trace_choose_sizes(struct trace_setup *setup, const struct trace_wish *wish,
                        uint64_t free_bytes);

#define TRACE_EVENTS_UNKNOWN UINT64_MAX

struct trace_shortfall {
    uint64_t events;       /* That the file holds. GFX8's tokens cannot be read. */
    uint64_t needed_bytes; /* By the fullest engine, for all the work, as far as is known. */
};

/* For a file whose traces were cut short. `all_events` went to the GPU. */
struct trace_shortfall trace_measure_shortfall(const struct gpu_trace *trace,
                                               const struct rgp_capture *file, uint64_t all_events);
