/* SPDX-License-Identifier: MIT */
/* A profile's frames as the CPU saw them, and what the CPU did meanwhile. Times are the profile's
 * ticks; a call or a queue event may begin before 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "context/calls.h"
#include "util/array.h"

enum frame_bound {
    FRAME_BOUND_UNKNOWN,
    FRAME_BOUND_CPU,
    FRAME_BOUND_GPU,
    FRAME_BOUND_PRESENT,
    FRAME_BOUND_COUNT,
};

/* A frame whose boundaries on the CPU are known. */
struct cpu_frame {
    uint32_t name; /* in DIMENSION_FRAME */
    int64_t start, end;
    enum frame_bound bound;
    /* How long the GPU worked meanwhile, for any frame. Without `is_calibrated`, for this frame. */
    int64_t gpu_busy;
    /* With `has_calls`: how long the frame's thread waited for the GPU, and for the display. */
    int64_t gpu_wait, present_wait;
    int64_t in_layer; /* how long the layer took in it to start and stop captures */
    /* Its length without that and without the layer's holds, but at least `gpu_busy`. */
    int64_t own_time;
};

struct cpu_thread {
    uint32_t tid;
    char *name; /* its own, or else its tid */
};

struct cpu_call {
    int64_t start, end;
    uint64_t detail; /* a submit's number, the pipelines created, or the bytes allocated */
    uint32_t thread; /* index into `threads` */
    enum cpu_call_kind kind;
};

struct hitch {
    uint32_t frame; /* index into `frames` */
    char *cause;    /* "291 ms creating 3 pipelines on thread render"; NULL if nothing shows it */
};

/* From a trace's queue table. */
struct queue_event {
    const char *type;       /* static: "submit", "signal", "wait" or "present" */
    const char *queue_type; /* static: "graphics", "compute" or "dma" */
    uint32_t queue;         /* its index in that table */
    uint32_t frame;         /* name in DIMENSION_FRAME, for a submit */
    int64_t called;         /* on the CPU */
    bool reached_gpu;       /* otherwise the next two mean nothing */
    int64_t gpu_start, gpu_end;
};

/* The layer kept a submission from the GPU, to copy it. */
struct layer_hold {
    int64_t start, end;
    int64_t held_before; /* the length of all earlier holds */
};

struct cpu_timeline {
    /* Whether these times lie on the events' time line. If not, only compare them to each other. */
    bool is_calibrated;
    bool has_calls; /* the capture recorded them */
    /* The system's clocks at tick 0, or 0 if unknown. */
    int64_t monotonic_origin_ns, boottime_origin_ns;

    ARRAY_OF(struct cpu_frame) frames;   /* by start */
    uint32_t *frame_by_name;             /* see profile_cpu_frame() */
    ARRAY_OF(struct cpu_thread) threads; /* by tid */
    ARRAY_OF(struct cpu_call) calls;     /* by thread, then start; one thread's never overlap */
    ARRAY_OF(struct hitch) hitches;      /* by start */
    ARRAY_OF(struct queue_event) queue_events;
    ARRAY_OF(struct layer_hold) holds; /* in order and without overlap; only if `is_calibrated` */
    int64_t layer_idle;                /* the part of the span in which one left the GPU idle */
};

/* "cpu", "gpu" or "present"; NULL if unknown. */
const char *frame_bound_word(enum frame_bound bound);

/* How much of an interval the layer's holds cover. */
int64_t cpu_timeline_held(const struct cpu_timeline *timeline, int64_t start, int64_t end);

void cpu_timeline_finish(struct cpu_timeline *timeline);
