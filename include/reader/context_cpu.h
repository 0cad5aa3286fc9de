/* SPDX-License-Identifier: MIT */
/* A context file's records of the CPU's side. Times are nanoseconds of CLOCK_MONOTONIC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "context/calls.h"
#include "util/array.h"

/* Nine years. No time in a record is larger, so several can be added. */
#define CONTEXT_MAX_NS (INT64_C(1) << 58)

struct json_object;

struct context_frame {
    uint64_t number;
    int64_t start_ns, end_ns;
    uint32_t tid; /* of the thread that ended it; 0 if unknown */
};

struct context_thread {
    uint32_t tid;
    char *name;
};

struct context_call {
    int64_t start_ns, end_ns;
    uint64_t detail;
    uint32_t tid;
    enum cpu_call_kind kind;
};

struct context_calibration {
    int64_t cpu_ns;
    int64_t gpu_ns; /* as in a timing file's draw_start */
    bool has_gpu_ns;
    int64_t boottime_ns; /* 0 if unknown */
};

struct context_hold {
    int64_t start_ns, end_ns;
};

struct context_cpu {
    ARRAY_OF(struct context_frame) frames;
    ARRAY_OF(struct context_thread) threads;
    ARRAY_OF(struct context_call) calls;
    ARRAY_OF(struct context_calibration) calibrations;
    ARRAY_OF(uint64_t) hitch_frames;
    ARRAY_OF(struct context_hold) holds;
};

struct context;

/* These return 0, -ENOMEM, or -EINVAL for a record that cannot be true. */
int context_read_frame(struct context *context, struct json_object *record);
int context_read_thread(struct context *context, struct json_object *record);
int context_read_calls(struct context *context, struct json_object *record);
int context_read_calibration(struct context *context, struct json_object *record);
int context_read_hitch(struct context *context, struct json_object *record);
int context_read_hold(struct context *context, struct json_object *record);

void context_cpu_finish(struct context_cpu *cpu);
