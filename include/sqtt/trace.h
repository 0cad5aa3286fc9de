/* SPDX-License-Identifier: MIT */
/* The packets that start and stop a thread trace, and the meaning of what the stop reports. */
#pragma once

#include "sqtt/chip.h"
#include "sqtt/pm4.h"
#include "sqtt/spm.h"

/* The unit of a buffer's address and size. */
#define TRACE_PAGE_BYTES 4096u

/* One engine's registers, as the stop copies them. */
struct trace_status {
    uint32_t write_pointer, status, counter;
};

struct trace_setup {
    const struct chip *chip;
    bool instruction_timing, wants_counters;
    uint64_t least_engine_bytes; /* To which `engine_bytes` may shrink if memory runs out; or 0. */
    uint64_t engine_bytes;       /* Whole pages. */
    uint64_t data_address;       /* The working engines' buffers follow each other from here. */
    uint64_t status_address;     /* struct trace_status[CHIP_MAX_ENGINES], by engine. */
    struct spm_setup spm;
};

/* Where a working engine's buffer begins, from `data_address`. */
uint64_t trace_engine_offset(const struct trace_setup *setup, uint32_t engine);

/* The size of all buffers together. */
uint64_t trace_data_bytes(const struct trace_setup *setup);

/* Each of these three is a whole IB for the graphics ring, but for its padding. A trace that is
 * started there covers the compute rings too. */
void trace_emit_start(struct pm4_builder *builder, const struct trace_setup *setup);
void trace_emit_stop(struct pm4_builder *builder, const struct trace_setup *setup);
/* A stop that waits only for flags to clear, so it cannot hang if the trace is already off, as
 * after a GPU reset. */
void trace_emit_wary_stop(struct pm4_builder *builder, const struct trace_setup *setup);

/* Copies with CP DMA, and waits for it. Addresses and size are multiples of 32. */
void trace_emit_copy(struct pm4_builder *builder, enum gfx_level level, uint64_t to, uint64_t from,
                     uint64_t bytes);

struct trace_extent {
    uint64_t bytes;        /* Written; never more than the buffer holds. */
    uint64_t needed_bytes; /* Only GFX8 and GFX9 count past the end; the others give `bytes`. */
    bool overflowed;
    bool write_failed; /* The engine could not reach its buffer. */
};

struct trace_extent trace_measure(const struct trace_setup *setup, uint32_t engine,
                                  const struct trace_status *status);

/* The largest buffer per engine for which an .rgp file stays under 2 GiB. */
uint64_t trace_max_engine_bytes(const struct chip *chip);

/* The size to try after an overflow: `percent` of the need, in whole pages. It is larger than
 * `engine_bytes` unless that is already the maximum. */
uint64_t trace_grown_bytes(const struct chip *chip, uint64_t engine_bytes, uint64_t needed_bytes,
                           uint32_t percent);
