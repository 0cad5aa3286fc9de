/* SPDX-License-Identifier: MIT */
/* A script tells the copier which API calls a command buffer holds, and where its anchors are. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sqtt/marker.h"

/* An anchor's value is its script's number and, as a check, its own place among the anchors of
 * that script. No script has the number 0. */
#define SCRIPT_PLACE_BITS 12
#define SCRIPT_PLACE_MASK ((1u << SCRIPT_PLACE_BITS) - 1)
#define SCRIPT_MAX_NUMBER (UINT32_MAX >> SCRIPT_PLACE_BITS)

static inline uint32_t script_anchor_value(uint32_t number, uint32_t place)
{
    return number << SCRIPT_PLACE_BITS | (place & SCRIPT_PLACE_MASK);
}

enum script_role {
    SCRIPT_OTHER,  /* Such as a copy or a clear, which the driver carries out as it likes. */
    SCRIPT_LAUNCH, /* A draw or dispatch. */
    SCRIPT_BARRIER,
    SCRIPT_PASS, /* The start or end of a render pass or subpass. */
    SCRIPT_BIND,
    SCRIPT_LABEL,
    SCRIPT_EXECUTE,   /* Of one secondary command buffer. */
    SCRIPT_GENERATED, /* It runs commands that the GPU writes. */
};

struct script_call {
    uint8_t role;
    bool anchored;     /* An anchor follows it. */
    bool may_add_work; /* The driver may run any number of its own draws and dispatches for it. */
    bool is_compute;   /* Of a launch or a bind. */
    enum marker_call api;
    enum marker_event event;
    uint32_t packets; /* How many of its draw or dispatch packets, the last ones, are certain. */
    bool may_clear;   /* Among the driver's work for it may be draws that clear. */
    bool may_paint;   /* Or draws that copy, blit or resolve. */
    /* Since the previous anchor there were only draws and labels, so counts tell the draws apart.
     */
    bool ends_run;
    uint32_t repeats; /* Of a draw in such a run: how many more calls just like it follow. */
    union {
        struct {
            void *pipeline;   /* Passed on to the copier's client. */
            uint32_t size[3]; /* Of a direct dispatch. */
        } launch;
        enum marker_barrier_reason barrier;
        uint64_t pipeline_hash;
        struct {
            enum marker_label kind;
            const char *text;
        } label;
        uint32_t secondary; /* Its script's number, or 0. */
    };
};

struct script {
    uint32_t number;
    const struct script_call *calls;
    uint32_t call_count, anchor_count;
    /* Primary command buffers meet only at a chain or between IBs. One that has no anchor at its
     * start or its end reaches to the nearest such seam; its last call is then not anchored. */
    bool starts_at_seam, ends_at_seam;
    /* Whatever follows it in this job begins with an anchor. So a chain that leads to none only
     * gives it more room. */
    bool next_is_anchored;
    uint32_t family, queue_flags;
    void *owner; /* For the copier's client. */
};
