/* SPDX-License-Identifier: MIT */
/* Random captures, for the tests and the fuzzers of the .rgp format. */
#pragma once

#include "rgp/writer.h"

#define SAMPLE_MAX_RECORDS 4

/* `capture` points at the other members. */
struct rgp_sample {
    struct rgp_capture capture;
    struct chip chip;
    struct rgp_trace traces[CHIP_MAX_ENGINES];
    struct rgp_code_object objects[SAMPLE_MAX_RECORDS];
    struct rgp_loader_event loads[SAMPLE_MAX_RECORDS];
    struct rgp_correlation correlations[SAMPLE_MAX_RECORDS];
    struct rgp_queue queues[SAMPLE_MAX_RECORDS];
    struct rgp_queue_event events[SAMPLE_MAX_RECORDS];
    struct rgp_clock_sample clock_samples[SAMPLE_MAX_RECORDS];
    uint8_t bytes[512 * 1024]; /* of traces and code */
};

/* Every table has at least `least_records`. The caller frees it. */
struct rgp_sample *rgp_sample_create(uint64_t seed, uint32_t least_records,
                                     uint32_t max_trace_bytes);

/* The written file, in exactly as much memory, which the caller frees. */
uint8_t *rgp_sample_file(const struct rgp_sample *sample, size_t *size);
