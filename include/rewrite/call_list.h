/* SPDX-License-Identifier: MIT */
/* A call list tells the copier which API calls a command buffer holds, and where its anchors are.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sqtt/marker.h"

/* An anchor's value is its call list's number and, as a check, its own index among the anchors of
 * that call list. No call list has the number 0. */
#define ANCHOR_INDEX_BITS 12
#define ANCHOR_INDEX_MASK ((1u << ANCHOR_INDEX_BITS) - 1)
#define CALL_LIST_MAX_NUMBER (UINT32_MAX >> ANCHOR_INDEX_BITS)

static inline uint32_t anchor_value(uint32_t number, uint32_t index)
{
    return number << ANCHOR_INDEX_BITS | (index & ANCHOR_INDEX_MASK);
}

enum call_role {
    CALL_ROLE_OTHER,  /* Such as a copy or a clear, which the driver carries out as it likes. */
    CALL_ROLE_LAUNCH, /* A draw or dispatch. */
    CALL_ROLE_BARRIER,
    CALL_ROLE_PASS, /* The start or end of a render pass or subpass. */
    CALL_ROLE_BIND,
    CALL_ROLE_LABEL,
    CALL_ROLE_EXECUTE,   /* Of one secondary command buffer. */
    CALL_ROLE_GENERATED, /* It runs commands that the GPU writes. */
};

struct api_call {
    uint8_t role;
    bool anchored;     /* An anchor follows it. */
    bool may_add_work; /* The driver may run any number of its own draws and dispatches for it. */
    bool is_compute;   /* Of a launch or a bind. */
    enum marker_call api;
    enum marker_event event;
    uint32_t packets; /* It is sure to end in this many draw or dispatch packets. */
    bool may_clear;   /* Among the driver's work for it may be draws that clear. */
    bool may_blit;    /* Or draws that copy, blit or resolve. */
    /* It is the last of a series: the draws and labels that follow an anchored draw. The driver
     * adds no work of its own there, so counting packets tells the draws apart. */
    bool ends_series;
    uint32_t repeats;   /* For a draw in a series: how many identical calls follow it. */
    const void *source; /* For the copier's client. */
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
        uint32_t secondary; /* Its call list's number, or 0. */
    };
};

struct call_list {
    uint32_t number;
    const struct api_call *calls;
    uint32_t call_count, anchor_count;
    /* An IB boundary is a chain packet or the end of a submitted IB. One primary command buffer can
     * end and the next begin only there. So if a primary has no anchor at its start or at its end,
     * the nearest boundary is taken for that start or end. */
    bool starts_at_ib_boundary, ends_at_ib_boundary;
    /* The next command buffer in this job, if there is one, begins with an anchor. A chain that is
     * not followed by an anchor therefore still belongs to this one: the driver only needed more
     * room. */
    bool next_is_anchored;
    uint32_t family, queue_flags;
    void *owner; /* For the copier's client. */
};
