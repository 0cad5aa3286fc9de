/* SPDX-License-Identifier: MIT */
#include "counter_saver.h"

#include <sys/param.h>

#include "tracer/counter_ring.h"
#include "util/clock.h"
#include "util/thread.h"

/* How often the thread looks at the ring while that goes round once. */
#define POLLS_PER_LAP 16u
/* Samples are copied in pieces of about this size, so that new work soon has the GPU to itself. */
#define PIECE_BYTES (4u << 20)

/* Samples are numbered from the trace's start. */
struct ring_progress {
    uint64_t written;
    uint64_t first_unsaved; /* Earlier ones are saved, lost or idle. */
    uint64_t work_end;      /* From here on they are idle; 0 while that is not known. */
    uint64_t job_mark;      /* From sequencer_is_idle(), at the last poll. */
    bool was_idle;
};

/* Returns whether the GPU has been idle since the last call. */
static bool poll_ring(const struct counter_saver *saver, struct ring_progress *ring)
{
    /* Read before the jobs are looked at, so that no unseen job is in the samples up to here. */
    uint32_t size = saver->trace->setup.spm.sample_count;
    ring->written += (counter_ring_position(saver->trace) + size - ring->written % size) % size;
    /* Any older sample would be overwritten before its copy was done. */
    uint64_t within_reach = MIN(ring->written, size - size / 4);
    ring->first_unsaved = MAX(ring->first_unsaved, ring->written - within_reach);

    uint64_t job_mark;
    bool is_idle = sequencer_is_idle(saver->sequencer, &job_mark);
    bool stayed_idle = is_idle && ring->was_idle && job_mark == ring->job_mark;
    ring->was_idle = is_idle;
    ring->job_mark = job_mark;
    if (!stayed_idle)
        ring->work_end = 0;
    else if (!ring->work_end)
        ring->work_end = ring->written;
    return stayed_idle;
}

/* Each piece begins with the last sample of the one before, which shows that none is missing. */
static void *save_counters(void *argument)
{
    const struct counter_saver *saver = argument;
    struct gpu_trace *trace = saver->trace;
    const uint64_t period_ns =
        MAX(spm_lap_ns(trace->setup.chip, &trace->setup.spm) / POLLS_PER_LAP, NS_PER_MS);
    const uint32_t piece_samples = PIECE_BYTES / spm_sample_bytes(trace->setup.chip);

    struct ring_progress ring = {0};
    bool is_saving = false;
    while (!sequencer_wait_for_stop(saver->sequencer, saver->span, is_saving ? 0 : period_ns)) {
        /* A copy beside the program's work would slow it, and show in its counters. */
        if (!poll_ring(saver, &ring)) {
            is_saving = false;
        } else if (ring.first_unsaved + 1 >= ring.work_end) {
            ring.first_unsaved = MAX(ring.written, 1) - 1;
            is_saving = false;
        } else if (is_saving ||
                   ring.written - ring.first_unsaved >= trace->setup.spm.sample_count / 2) {
            uint32_t count = (uint32_t)MIN(ring.work_end - ring.first_unsaved, piece_samples);
            if (!counter_ring_save(trace, ring.first_unsaved, count))
                break;
            ring.first_unsaved += count - 1;
            is_saving = true;
        }
    }
    return NULL;
}

void counter_saver_start(struct counter_saver *saver, struct sequencer *sequencer,
                         struct trace_span *span, struct gpu_trace *trace)
{
    *saver = (struct counter_saver){.sequencer = sequencer, .span = span, .trace = trace};
    /* Without the thread a late stop loses samples, which the result message then says. */
    saver->is_running = trace->setup.spm.sample_count &&
                        thread_start(&saver->thread, "sqtt-counters", save_counters, saver) == 0;
}

void counter_saver_join(struct counter_saver *saver)
{
    if (saver->is_running)
        pthread_join(saver->thread, NULL);
    saver->is_running = false;
}
