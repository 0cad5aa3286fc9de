/* SPDX-License-Identifier: MIT */
/* Sees each of a device's jobs on its way to the kernel. It starts and stops traces where it finds
 * their sentinels, orders the rings around those two moments, and has the jobs between them
 * rewritten. It calls no Vulkan. */
#pragma once

#include "guardian/guardian.h"
#include "state.h"

/* RADV has 4 contexts of at most 1 graphics, 4 compute and 2 copy rings. */
#define MAX_RINGS 32

enum span_state {
    SPAN_WAITING,
    SPAN_RUNNING,
    SPAN_STOPPED,       /* `stop_fence` tells when. */
    SPAN_NEVER_STARTED, /* `failure` may tell why. */
    SPAN_STILL_RUNNING, /* The kernel refused the stop with `failure`. */
};

/* A span is the jobs of one trace, from its start to its stop. The caller fills the first three
 * fields, and may read the others once sequencer_close() has returned. */
struct trace_span {
    const struct gpu_trace *trace;
    struct rewriter *rewriter;
    struct guardian *guardian; /* or NULL */

    uint32_t start_sentinel, stop_sentinel; /* These two can be read from sequencer_open() on. */
    enum span_state state;
    int failure;
    struct winsys_fence stop_fence;
    struct winsys_fence last_jobs[MAX_RINGS + 1]; /* The stop waits for them; the rest are zero. */
    unsigned unmarked_jobs; /* The kernel refused their copies and took the originals. */
    unsigned late_jobs;     /* They came after their own queue's stop sentinel. */

    /* The next span started while this many queues had not reached their stop sentinels. */
    unsigned queues_left_behind;
    bool took_over_work; /* Such a queue of the previous span got there during this one. */

    unsigned stop_sentinels_awaited;
    bool is_stopping; /* Its stop sentinels have been counted. */
    /* The stop sentinels that the previous span left behind. This one waits for them too, so that
     * the work before them is in a file. */
    uint32_t inherited_sentinel;
    unsigned inherited_awaited;
    struct trace_span *next;
};

/* NULL when out of memory. It listens to the device's watch while it exists. */
struct sequencer *sequencer_create(struct sqtt_device *sqtt);
void sequencer_destroy(struct sequencer *sequencer);

/* From now on, the span's start sentinel starts its trace. */
void sequencer_open(struct sequencer *sequencer, struct trace_span *span);

/* Returns when the start has been given to the kernel: by its sentinel or, after the timeout, at
 * once. */
void sequencer_ensure_started(struct sequencer *sequencer, struct trace_span *span,
                              uint64_t timeout_ns);

/* The trace stops when no stop sentinel is awaited any more. Count them all before sending any, and
 * take back one that could not be sent. */
void sequencer_await_stop_sentinels(struct sequencer *sequencer, struct trace_span *span,
                                    unsigned count);
void sequencer_drop_stop_sentinel(struct sequencer *sequencer, struct trace_span *span);

/* The value of the sentinels that the span has taken over from the previous one, or 0. */
uint32_t sequencer_inherited_sentinel(struct sequencer *sequencer, const struct trace_span *span);

/* How many jobs the calling thread has given to the kernel, on any device. */
unsigned sequencer_jobs_of_this_thread(void);

/* Whether all the jobs that the kernel was given have run. `job_mark` changes with each job. */
bool sequencer_is_idle(struct sequencer *sequencer, uint64_t *job_mark);

/* Whether the trace's end was given to the kernel in time. */
bool sequencer_wait_for_stop(struct sequencer *sequencer, struct trace_span *span,
                             uint64_t timeout_ns);

/* Stops the trace without its sentinels, unless that is done, and forgets the span. It can be
 * repeated. */
void sequencer_close(struct sequencer *sequencer, struct trace_span *span);

/* For a closed span whose stop did not run: sends another, and updates `stop_fence`. */
int sequencer_stop_again(struct sequencer *sequencer, struct trace_span *span);
