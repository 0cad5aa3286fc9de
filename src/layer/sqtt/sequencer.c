/* SPDX-License-Identifier: MIT */
#include "sequencer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "rewrite.h"
#include "sentinel.h"
#include "util/array.h"
#include "util/clock.h"

/* A sentinel's IB is its anchor, the driver's closing packets and padding. */
#define MAX_SENTINEL_DWORDS 1024

struct ring_state {
    bool owes_wait;          /* Its next job must wait for `boundary`. */
    bool past_stop_sentinel; /* of the running span */
    bool is_retrying;        /* The kernel refused its last traced job, even unchanged. */
};

struct sequencer {
    struct sqtt_device *sqtt;
    /* Guards all below, and the spans. A job is rewritten and sent under it, which takes the locks
     * of the queue events, the shader collectors, the anchors, the copy pool and src/winsys. It is
     * taken inside the driver's ioctl, so no Vulkan call may be made under it. */
    pthread_mutex_t lock;
    pthread_cond_t changed;

    /* The latest job of each ring that has run shaders. */
    struct winsys_fence latest[MAX_RINGS];
    struct ring_state rings[MAX_RINGS];
    size_t ring_count;
    struct winsys_fence boundary; /* the latest start or stop */

    struct trace_span *spans, *running;
    uint32_t last_sentinel;
    struct stream stream;           /* in which sentinels are looked for */
    ARRAY_OF(struct winsys_ib) ibs; /* of the job being edited */
};

static _Thread_local unsigned jobs_of_this_thread;

/* Rings */

static void tell_guardians(const struct sequencer *sequencer, const struct winsys_ring *ring)
{
    const struct trace_span *span;
    LL_FOREACH (sequencer->spans, span)
        guardian_add_ring(span->guardian, ring);
}

/* The index of the ring that signals the job's fence, or -1 if the job runs no shaders. */
static int find_ring(struct sequencer *sequencer, const struct winsys_job *job)
{
    enum pm4_ring kind;
    size_t first = 0;
    while (first < job->ib_count && !winsys_ring_is_pm4(&job->ibs[first].ring, &kind))
        first++;
    if (first == job->ib_count)
        return -1;

    const struct winsys_ring *leader = &job->ibs[job->ib_count - 1].ring;
    for (size_t i = 0; i < sequencer->ring_count; i++) {
        if (winsys_ring_equal(&sequencer->latest[i].ring, leader))
            return (int)i;
    }
    if (sequencer->ring_count == MAX_RINGS)
        return -1;
    sequencer->latest[sequencer->ring_count].ring = *leader;
    tell_guardians(sequencer, leader);
    sequencer->rings[sequencer->ring_count].owes_wait = sequencer->boundary.sequence != 0;
    return (int)sequencer->ring_count++;
}

/* Sends the job with `ibs` in it, after the boundary if its ring has yet to wait for that. */
static int send_job(struct sequencer *sequencer, const struct winsys_job *job, int ring,
                    const struct winsys_ib *ibs)
{
    struct winsys_job_edit edit = {
        .ibs = ibs,
        .ib_count = job->ib_count,
        .waits = &sequencer->boundary,
        .wait_count = sequencer->rings[ring].owes_wait,
    };
    int result = winsys_job_send(job, &edit, &sequencer->latest[ring]);
    if (result == 0)
        sequencer->rings[ring].owes_wait = false;
    return result;
}

/* If the kernel refuses the wait that we add, the job is sent again without it. */
static int send_unchanged(struct sequencer *sequencer, const struct winsys_job *job, int ring)
{
    if (sequencer->rings[ring].owes_wait && send_job(sequencer, job, ring, job->ibs) == 0)
        return 0;
    return winsys_job_send(job, NULL, &sequencer->latest[ring]);
}

static struct winsys_ib *copy_ibs(struct sequencer *sequencer, const struct winsys_job *job)
{
    if (!ARRAY_RESERVE(&sequencer->ibs, job->ib_count + 1))
        return NULL;
    return memcpy(sequencer->ibs.items, job->ibs, job->ib_count * sizeof(*job->ibs));
}

/* Boundaries. A boundary is the job that starts or stops a trace. */

/* A sentinel's job on its way. Whoever sends it fills `result`. */
struct sentinel_job {
    const struct winsys_job *job;
    int ring, result;
    bool sent;
};

static void send_sentinel_job(struct sequencer *sequencer, struct sentinel_job *sentinel_job)
{
    if (sentinel_job && !sentinel_job->sent) {
        sentinel_job->result = send_unchanged(sequencer, sentinel_job->job, sentinel_job->ring);
        sentinel_job->sent = true;
    }
}

static bool append_to_sentinel_job(struct sequencer *sequencer, struct sentinel_job *sentinel_job,
                                   const struct gpu_trace_ib *ib, const struct winsys_fence *waits,
                                   size_t wait_count)
{
    const struct winsys_job *job = sentinel_job->job;
    const struct winsys_ring *ring = &job->ibs[job->ib_count - 1].ring;
    enum pm4_ring job_kind;
    struct winsys_ib *ibs = copy_ibs(sequencer, job);
    if (!ibs || !winsys_ring_is_pm4(ring, &job_kind) || job_kind != PM4_RING_GRAPHICS)
        return false;

    ibs[job->ib_count] =
        (struct winsys_ib){.address = ib->address, .dwords = ib->dwords, .ring = *ring};
    struct winsys_job_edit edit = {
        .ibs = ibs,
        .ib_count = job->ib_count + 1,
        .waits = waits,
        .wait_count = wait_count,
    };
    sentinel_job->sent = winsys_job_send(job, &edit, &sequencer->latest[sentinel_job->ring]) == 0;
    return sentinel_job->sent;
}

static size_t all_fences(const struct sequencer *sequencer, struct winsys_fence *fences)
{
    memcpy(fences, sequencer->latest, sequencer->ring_count * sizeof(*fences));
    fences[sequencer->ring_count] = sequencer->boundary;
    return sequencer->ring_count + 1;
}

/* Runs a start or stop after every job so far and before every later one: at the end of
 * `sentinel_job` if there is one and it can be, else as a job of our own. A GPU reset cancels the
 * driver's jobs but may spare ours, which must then not wait for a trace that is gone.
 *
 * Both always run on the graphics ring. A compute ring would switch the trace with a register of
 * its hardware queue, and the kernel moves an idle compute ring to any of those
 * (drm_sched_entity_select_rq). */
static int send_boundary(struct sequencer *sequencer, struct sentinel_job *sentinel_job,
                         const struct gpu_trace *trace, const struct gpu_trace_ib *ib)
{
    struct winsys_fence waits[MAX_RINGS + 1];

    if (ib == &trace->stop && winsys_tracer_may_have_slept(trace->device))
        ib = &trace->wary_stop;
    if (sentinel_job &&
        append_to_sentinel_job(sequencer, sentinel_job, ib, waits, all_fences(sequencer, waits))) {
        sequencer->boundary = sequencer->latest[sentinel_job->ring];
    } else {
        send_sentinel_job(sequencer, sentinel_job);
        if (ib == &trace->stop)
            ib = &trace->wary_stop;
        struct winsys_own_job job = {
            .kind = PM4_RING_GRAPHICS,
            .address = ib->address,
            .dwords = ib->dwords,
            .waits = waits,
            .wait_count = all_fences(sequencer, waits),
        };
        int result = winsys_submit(trace->device, &job, &sequencer->boundary);
        if (result)
            return result;
        tell_guardians(sequencer, &sequencer->boundary.ring);
    }

    for (size_t i = 0; i < sequencer->ring_count; i++) {
        bool in_order = winsys_ring_equal(&sequencer->latest[i].ring, &sequencer->boundary.ring);
        sequencer->rings[i] = (struct ring_state){.owes_wait = !in_order};
    }
    return 0;
}

static void stop_span(struct sequencer *sequencer, struct trace_span *span,
                      struct sentinel_job *sentinel_job)
{
    if (span->state == SPAN_WAITING) {
        span->state = SPAN_NEVER_STARTED;
    } else if (span == sequencer->running) {
        all_fences(sequencer, span->last_jobs);
        span->failure = send_boundary(sequencer, sentinel_job, span->trace, &span->trace->stop);
        span->state = span->failure ? SPAN_STILL_RUNNING : SPAN_STOPPED;
        span->stop_fence = sequencer->boundary;
        if (!span->failure)
            sequencer->running = NULL;
    }
    pthread_cond_broadcast(&sequencer->changed);
}

static void stop_span_if_done(struct sequencer *sequencer, struct trace_span *span,
                              struct sentinel_job *sentinel_job)
{
    if (!span->is_stopping || span->stop_sentinels_awaited || span->inherited_awaited)
        return;
    bool was_running = span->state == SPAN_RUNNING;
    stop_span(sequencer, span, sentinel_job);
    if (was_running && span->state == SPAN_STOPPED)
        guardian_note_whole(span->guardian);
}

static void start_span(struct sequencer *sequencer, struct trace_span *span,
                       struct sentinel_job *sentinel_job)
{
    if (span->state != SPAN_WAITING)
        return;
    /* The last span's stop sentinels may be held up on other queues, even by this span's work. */
    struct trace_span *last = sequencer->running;
    if (last) {
        last->queues_left_behind = last->stop_sentinels_awaited + last->inherited_awaited;
        span->inherited_sentinel = last->stop_sentinel;
        span->inherited_awaited = last->stop_sentinels_awaited;
        last->stop_sentinels_awaited = last->inherited_awaited = 0;
        stop_span(sequencer, last, NULL);
    }

    span->failure = sequencer->running
                        ? -EBUSY
                        : send_boundary(sequencer, sentinel_job, span->trace, &span->trace->start);
    span->state = span->failure ? SPAN_NEVER_STARTED : SPAN_RUNNING;
    if (!span->failure)
        sequencer->running = span;
    pthread_cond_broadcast(&sequencer->changed);
}

/* Jobs */

/* The value of the job's anchor if it is a sentinel, else 0. */
static uint32_t find_sentinel(struct sequencer *sequencer, const struct winsys_job *job)
{
    struct stream *stream = &sequencer->stream;
    for (size_t i = job->ib_count; i-- > 0;) {
        const struct winsys_ib *ib = &job->ibs[i];
        enum pm4_ring kind;
        stream_reset(stream);
        if (ib->dwords > MAX_SENTINEL_DWORDS || !winsys_ib_is_plain(ib, &kind) ||
            stream_append(stream, ib->address, ib->dwords, 0) != STREAM_OK)
            continue;

        for (size_t j = 0; j < stream->steps.count; j++) {
            const struct stream_step *step = &stream->steps.items[j];
            if (step->kind == STREAM_ANCHOR)
                return step->anchor <= SENTINEL_MAX_VALUE ? step->anchor : 0;
        }
    }
    return 0;
}

static bool awaits_sentinel(const struct sequencer *sequencer)
{
    const struct trace_span *span;
    LL_FOREACH (sequencer->spans, span) {
        if (span->state == SPAN_WAITING || span->stop_sentinels_awaited || span->inherited_awaited)
            return true;
    }
    return false;
}

static int send_sentinel(struct sequencer *sequencer, const struct winsys_job *job, int ring,
                         uint32_t sentinel)
{
    struct sentinel_job sentinel_job = {.job = job, .ring = ring};
    struct trace_span *span;
    LL_FOREACH (sequencer->spans, span) {
        if (sentinel == span->start_sentinel) {
            start_span(sequencer, span, &sentinel_job);
        } else if (sentinel == span->stop_sentinel && span->stop_sentinels_awaited) {
            sequencer->rings[ring].past_stop_sentinel |= span == sequencer->running;
            span->stop_sentinels_awaited--;
            stop_span_if_done(sequencer, span, &sentinel_job);
        } else if (sentinel == span->inherited_sentinel && span->inherited_awaited) {
            span->inherited_awaited--;
            span->took_over_work = true;
            stop_span_if_done(sequencer, span, &sentinel_job);
        }
    }
    send_sentinel_job(sequencer, &sentinel_job);
    return sentinel_job.result;
}

/* When the kernel lacks memory, RADV sends the job again each millisecond for a second. Those tries
 * go unchanged, since a copy for each would take still more memory. */
static int send_traced(struct sequencer *sequencer, const struct winsys_job *job, int ring)
{
    struct trace_span *span = sequencer->running;
    struct ring_state *state = &sequencer->rings[ring];
    span->late_jobs += state->past_stop_sentinel && !state->is_retrying;

    struct winsys_ib *ibs = state->is_retrying ? NULL : copy_ibs(sequencer, job);
    if (ibs) {
        rewriter_job(span->rewriter, job, ibs);
        if (send_job(sequencer, job, ring, ibs) == 0) {
            rewriter_job_sent(span->rewriter, &sequencer->latest[ring], span->guardian);
            return 0;
        }
        rewriter_job_refused(span->rewriter);
    }
    int result = send_unchanged(sequencer, job, ring);
    state->is_retrying = result != 0;
    span->unmarked_jobs += result == 0;
    return result;
}

/* The kernel may make a submission wait, so outside a capture other queues must stay free. */
static int send_unlocked(struct sequencer *sequencer, const struct winsys_job *job, int ring)
{
    struct winsys_fence fence;
    pthread_mutex_unlock(&sequencer->lock);
    int result = winsys_job_send(job, NULL, &fence);
    pthread_mutex_lock(&sequencer->lock);
    if (result == 0 && ring >= 0 && fence.sequence > sequencer->latest[ring].sequence)
        sequencer->latest[ring] = fence;
    return result;
}

static int route_job(struct sequencer *sequencer, const struct winsys_job *job)
{
    int ring = find_ring(sequencer, job);
    if (ring < 0)
        return send_unlocked(sequencer, job, ring);

    uint32_t sentinel = awaits_sentinel(sequencer) ? find_sentinel(sequencer, job) : 0;
    if (sentinel)
        return send_sentinel(sequencer, job, ring, sentinel);
    if (sequencer->running && sequencer->running->state == SPAN_RUNNING)
        return send_traced(sequencer, job, ring);
    if (sequencer->rings[ring].owes_wait)
        return send_unchanged(sequencer, job, ring);
    return send_unlocked(sequencer, job, ring);
}

static int listen(void *user, const struct winsys_job *job)
{
    struct sequencer *sequencer = user;
    jobs_of_this_thread++;
    pthread_mutex_lock(&sequencer->lock);
    int result = route_job(sequencer, job);
    pthread_mutex_unlock(&sequencer->lock);
    return result;
}

/* The back end's side */

struct sequencer *sequencer_create(struct sqtt_device *sqtt)
{
    struct sequencer *sequencer = calloc(1, sizeof(*sequencer));
    if (!sequencer || !rewriter_stream_init(sqtt, &sequencer->stream)) {
        free(sequencer);
        return NULL;
    }
    sequencer->sqtt = sqtt;
    pthread_mutex_init(&sequencer->lock, NULL);

    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sequencer->changed, &attributes);
    pthread_condattr_destroy(&attributes);

    winsys_watch_listen(sqtt->watch, listen, sequencer);
    return sequencer;
}

void sequencer_destroy(struct sequencer *sequencer)
{
    winsys_watch_listen(sequencer->sqtt->watch, NULL, NULL);
    /* The driver's thread may still be on its way out of the last job. */
    pthread_mutex_lock(&sequencer->lock);
    pthread_mutex_unlock(&sequencer->lock);
    pthread_cond_destroy(&sequencer->changed);
    pthread_mutex_destroy(&sequencer->lock);
    stream_finish(&sequencer->stream);
    free(sequencer->ibs.items);
    free(sequencer);
}

static uint32_t next_sentinel(struct sequencer *sequencer)
{
    return sequencer->last_sentinel = sequencer->last_sentinel % SENTINEL_MAX_VALUE + 1;
}

void sequencer_open(struct sequencer *sequencer, struct trace_span *span)
{
    pthread_mutex_lock(&sequencer->lock);
    span->start_sentinel = next_sentinel(sequencer);
    span->stop_sentinel = next_sentinel(sequencer);
    LL_APPEND(sequencer->spans, span);
    for (size_t i = 0; i < sequencer->ring_count; i++)
        guardian_add_ring(span->guardian, &sequencer->latest[i].ring);
    pthread_mutex_unlock(&sequencer->lock);
}

/* Waits until the span has left the states up to `state`. */
static bool wait_past(struct sequencer *sequencer, const struct trace_span *span,
                      enum span_state state, uint64_t timeout_ns)
{
    struct timespec deadline = monotonic_deadline(timeout_ns);
    while (span->state <= state &&
           pthread_cond_timedwait(&sequencer->changed, &sequencer->lock, &deadline) == 0)
        continue;
    return span->state > state;
}

void sequencer_ensure_started(struct sequencer *sequencer, struct trace_span *span,
                              uint64_t timeout_ns)
{
    pthread_mutex_lock(&sequencer->lock);
    if (!wait_past(sequencer, span, SPAN_WAITING, timeout_ns))
        start_span(sequencer, span, NULL);
    pthread_mutex_unlock(&sequencer->lock);
}

void sequencer_await_stop_sentinels(struct sequencer *sequencer, struct trace_span *span,
                                    unsigned count)
{
    pthread_mutex_lock(&sequencer->lock);
    span->stop_sentinels_awaited = count;
    span->is_stopping = true;
    pthread_mutex_unlock(&sequencer->lock);
}

void sequencer_drop_stop_sentinel(struct sequencer *sequencer, struct trace_span *span)
{
    pthread_mutex_lock(&sequencer->lock);
    struct trace_span *heir = span->next;
    if (span->stop_sentinels_awaited) {
        span->stop_sentinels_awaited--;
        stop_span_if_done(sequencer, span, NULL);
    } else if (heir && heir->inherited_awaited) {
        heir->inherited_awaited--;
        stop_span_if_done(sequencer, heir, NULL);
    }
    pthread_mutex_unlock(&sequencer->lock);
}

uint32_t sequencer_inherited_sentinel(struct sequencer *sequencer, const struct trace_span *span)
{
    pthread_mutex_lock(&sequencer->lock);
    uint32_t value = span->inherited_sentinel;
    pthread_mutex_unlock(&sequencer->lock);
    return value;
}

unsigned sequencer_jobs_of_this_thread(void)
{
    return jobs_of_this_thread;
}

bool sequencer_is_idle(struct sequencer *sequencer, uint64_t *job_mark)
{
    struct winsys_fence fences[MAX_RINGS + 1];
    pthread_mutex_lock(&sequencer->lock);
    size_t count = all_fences(sequencer, fences);
    pthread_mutex_unlock(&sequencer->lock);

    bool is_idle = true;
    *job_mark = 0;
    for (size_t i = 0; i < count; i++) {
        is_idle = is_idle && winsys_fence_wait(sequencer->sqtt->winsys, &fences[i], 0) == 0;
        *job_mark += fences[i].sequence;
    }
    return is_idle;
}

bool sequencer_wait_for_stop(struct sequencer *sequencer, struct trace_span *span,
                             uint64_t timeout_ns)
{
    pthread_mutex_lock(&sequencer->lock);
    bool ended = wait_past(sequencer, span, SPAN_RUNNING, timeout_ns);
    pthread_mutex_unlock(&sequencer->lock);
    return ended;
}

void sequencer_close(struct sequencer *sequencer, struct trace_span *span)
{
    pthread_mutex_lock(&sequencer->lock);
    stop_span(sequencer, span, NULL);
    if (sequencer->running == span)
        sequencer->running = NULL;
    if (sequencer->spans)
        LL_DELETE(sequencer->spans, span);
    pthread_mutex_unlock(&sequencer->lock);
}

int sequencer_stop_again(struct sequencer *sequencer, struct trace_span *span)
{
    pthread_mutex_lock(&sequencer->lock);
    /* If a later trace has started, the hardware writes to that one's buffers and no stop is
     * needed, unless a GPU reset cancelled that start too. */
    bool replaced = sequencer->running && winsys_fence_wait(sequencer->sqtt->winsys,
                                                            &sequencer->boundary, 0) != -ECANCELED;
    int result = replaced ? 0 : send_boundary(sequencer, NULL, span->trace, &span->trace->stop);
    span->stop_fence = sequencer->boundary;
    pthread_mutex_unlock(&sequencer->lock);
    return result;
}
