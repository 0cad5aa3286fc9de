/* SPDX-License-Identifier: MIT */
/* Gets a trace's counter samples out of their ring, and into `trace->counters`. */
#pragma once

#include "tracer/gpu_trace.h"

/* One thread may call these two while the trace runs. */

/* The index of the sample that the GPU writes next. */
uint32_t counter_ring_position(const struct gpu_trace *trace);

/* Copies samples before they are overwritten. `first` counts all samples since the start, so it may
 * exceed the ring's size. False if that failed, or if the file could not hold any more. */
bool counter_ring_save(struct gpu_trace *trace, uint64_t first, uint32_t count);

/* After the stop: adds what the ring still holds. */
void counter_ring_read(struct gpu_trace *trace);

/* Then: leaves samples that cover the timeline's work without a gap, and that fit in a file.
 * `wrapped` stays set only if the samples of some work are missing. */
void counter_samples_fit_to_work(struct spm_samples *samples, const struct rgp_timeline *timeline);
