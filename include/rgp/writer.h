/* SPDX-License-Identifier: MIT */
/* Writes an .rgp file, field for field as Mesa 26 does. */
#pragma once

#include "rgp/contents.h"
#include "sqtt/chip.h"
#include "sqtt/spm.h"
#include "util/descriptor.h"
#include "util/message.h"

/* The shaders of a capture. May be empty. */
struct rgp_code {
    const struct rgp_code_object *objects;
    size_t object_count;
    const struct rgp_loader_event *loads;
    size_t load_count;
    const struct rgp_correlation *correlations;
    size_t correlation_count;
};

/* What the queues did, with CPU times in CLOCK_MONOTONIC nanoseconds. May be empty. */
struct rgp_timeline {
    const struct rgp_queue *queues;
    size_t queue_count;
    const struct rgp_queue_event *events;
    size_t event_count;
    const struct rgp_clock_sample *clock_samples;
    size_t clock_sample_count;
};

struct rgp_capture {
    const struct chip *chip;
    /* The clocks during the trace; 0 where the kernel does not tell. */
    uint32_t shader_clock_mhz, memory_clock_mhz;
    const struct rgp_trace *traces;
    size_t trace_count;
    struct rgp_code code;
    struct rgp_timeline timeline;
    struct spm_samples counters; /* May be empty. */
    bool instruction_timing;     /* The traces hold instruction tokens. */
    bool cut_off;                /* The program died during the trace. */
};

/* The exact size of the file, which may exceed RGP_MAX_FILE_SIZE. Reads no trace and no code. */
uint64_t rgp_file_size(const struct rgp_capture *capture);

/* Cuts the ends off `traces`, which are the capture's, until the file fits, if that can be done.
 * Returns whether it cut anything. */
bool rgp_shorten_traces(const struct rgp_capture *capture, struct rgp_trace *traces);

/* Writes the whole file to `fd`, in order and without seeking; traces go straight from their
 * memory. Returns 0 or -errno. Above RGP_MAX_FILE_SIZE it writes nothing and returns -EFBIG. */
int rgp_write(struct descriptor file, const struct rgp_capture *capture, struct error *error);
