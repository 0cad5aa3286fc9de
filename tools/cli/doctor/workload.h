/* SPDX-License-Identifier: MIT */
/* The self-test's known work: labelled commands with barriers between them, and the ways in which
 * they are submitted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "doctor/findings.h"

#define WORKLOAD_GROUP_SIZE 64
#define WORKLOAD_TARGET_SIZE 128 /* the draw's width and height */
#define WORKLOAD_LOOP_TURNS 37
#define WORKLOAD_COPIED_GROUP_BYTES (WORKLOAD_GROUP_SIZE * sizeof(uint32_t[4]))
#define WORKLOAD_IDLE_SECONDS 10
#define WORKLOAD_FRAME_LABEL "self-test frame"
#define WORKLOAD_MAX_ITEMS 3

enum work_kind {
    WORK_DISPATCH,
    WORK_DRAW,
    WORK_LOOP,
    WORK_COPY,
};

/* A constant that the machine code of this kind's compute or pixel shader holds as a literal. */
static inline uint32_t work_signature(enum work_kind kind)
{
    return UINT32_C(0x5e1f7e57) + 2 * kind;
}

struct work_item {
    enum work_kind kind;
    const char *label;
    uint32_t groups;    /* of a dispatch */
    uint32_t wave_size; /* 0 leaves it to the driver */
    uint32_t repeats;   /* how often it is recorded */
};

enum submit_plan {
    SUBMIT_PLAIN,
    SUBMIT_ON_COMPUTE_QUEUES, /* on each queue of the compute family in turn */
    SUBMIT_BETWEEN_TRANSFERS, /* with a fill on the transfer queue before and after */
    SUBMIT_WITH_IDLE_TIME,    /* WORKLOAD_IDLE_SECONDS apart */
    SUBMIT_AS_FRAMES,         /* again and again, until the layer has finished a capture */
};

struct workload {
    const struct work_item *items[WORKLOAD_MAX_ITEMS + 1]; /* ends with NULL */
    enum submit_plan plan;
    uint32_t submits; /* of all the items; with SUBMIT_AS_FRAMES, those of one frame */
    int fatal_signal; /* raised when the work has finished, if not 0 */
};

/* Call it in a child process. It sets `findings->first_submit_ns`. */
void workload_run(struct findings *findings, unsigned gpu, const struct workload *workload);
