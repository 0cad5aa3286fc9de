/* SPDX-License-Identifier: MIT */
/* Brings what a trace has written to VRAM within the CPU's reach. */
#pragma once

#include "tracer/gpu_trace.h"

/* Pieces of VRAM on their way into cached system memory, where they lie one after the other. */
struct transfer {
    const struct winsys_buffer *from;
    struct {
        uint64_t address, size;
    } pieces[CHIP_MAX_ENGINES];
    size_t piece_count;
    /* The caller destroys these, also after a failure. */
    struct winsys_buffer *to, *commands;
};

int transfer_run(const struct gpu_trace *trace, const struct transfer *transfer,
                 struct error *error);
