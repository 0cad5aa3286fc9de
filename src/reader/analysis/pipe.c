/* SPDX-License-Identifier: MIT */
#include "pipe.h"

#include <sys/param.h>

/* Tens of microseconds: longer than a draw takes from one stage to the next. */
#define QUIET_CYCLES 65536u

static void choose_target(struct pipe *pipe)
{
    uint32_t count = (uint32_t)pipe->shares.count;
    if (pipe->launches_seen && !pipe->is_graphics) {
        pipe->target = pipe->launched;
        pipe->target_is_inferred = false;
        return;
    }
    if (count == 0 || pipe->is_closed)
        return;

    /* Pixel waves still start after the first stage has passed their draw, so the last event stays
     * the target until another is known. */
    pipe->target = pipe->passes_seen && pipe->front < count ? pipe->front : count - 1;
    if (pipe->launched != ANALYSIS_NONE)
        pipe->target = MAX(pipe->target, pipe->launched);
    pipe->target_is_dispatch = !pipe->is_graphics || pipe->target == pipe->launched;
    pipe->target_is_inferred = pipe->target != pipe->launched || pipe->launch_overlaps_draw;
}

void pipe_init(struct pipe *pipe, bool is_graphics)
{
    *pipe = (struct pipe){
        .is_graphics = is_graphics,
        .is_used = is_graphics,
        .target = ANALYSIS_NONE,
        .target_is_dispatch = !is_graphics,
        .launched = ANALYSIS_NONE,
    };
}

bool pipe_add_event(struct pipe *pipe, uint32_t marker, enum event_work work)
{
    /* A task shader is a draw's part that a compute pipe launches. */
    if (!pipe->is_graphics)
        work = EVENT_DISPATCHES;
    if (work == EVENT_DISPATCHES)
        pipe->last_dispatch = (uint32_t)pipe->shares.count;
    struct event_share *share = ARRAY_PUSH(&pipe->shares);
    if (!share)
        return false;
    *share = (struct event_share){
        .marker = marker,
        .sample = ANALYSIS_NONE,
        .event = ANALYSIS_NONE,
        .work = (uint8_t)work,
    };
    pipe->is_used = true;
    pipe->is_closed = false;
    choose_target(pipe);
    return true;
}

static bool takes_launch(const struct pipe *pipe, uint32_t share)
{
    enum event_work work = pipe->shares.items[share].work;
    return work == EVENT_DISPATCHES || (work == EVENT_DOES_EITHER && share >= pipe->last_dispatch);
}

void pipe_launch(struct pipe *pipe, uint64_t program)
{
    pipe->program = program;
    uint32_t next = MAX(pipe->next_launch, pipe->front);
    while (next < pipe->shares.count && !takes_launch(pipe, next))
        next++;
    bool has_event = next < pipe->shares.count;
    pipe->launched = has_event ? next : ANALYSIS_NONE;
    pipe->next_launch = next + has_event;
    pipe->launch_overlaps_draw = pipe->target_is_inferred && pipe->running_waves > 0;
    pipe->is_used = pipe->launches_seen = true;
    choose_target(pipe);
    if (!has_event) {
        pipe->target = ANALYSIS_NONE;
        pipe->target_is_dispatch = true;
    }
}

void pipe_pass(struct pipe *pipe, uint32_t stage)
{
    uint32_t passed = MAX(pipe->passed[stage], pipe->settled);
    pipe->passed[stage] = passed + (passed < pipe->shares.count);
    pipe->front = MAX(pipe->front, pipe->passed[stage]);
    pipe->passes_seen = true;
    choose_target(pipe);
}

void pipe_settle(struct pipe *pipe)
{
    pipe->settled = pipe->front = (uint32_t)pipe->shares.count;
    choose_target(pipe);
}

static void close_events(struct pipe *pipe)
{
    pipe->target = pipe->launched = ANALYSIS_NONE;
    pipe->is_closed = true;
    pipe_settle(pipe);
}

/* The trace also sees other programs, such as the compositor, whose draws have no markers. */
void pipe_wake(struct pipe *pipe, uint64_t time)
{
    bool awaits_work = pipe->passes_seen && pipe->front < pipe->shares.count;
    if (pipe->is_graphics && !awaits_work &&
        time - MAX(pipe->last_wave_end, pipe->last_token) > QUIET_CYCLES) {
        close_events(pipe);
        pipe->target_is_dispatch = false;
    }
}

void pipe_lose_tokens(struct pipe *pipe)
{
    for (size_t share = pipe->target; share < pipe->shares.count; share++)
        pipe->shares.items[share].incomplete = true;
    close_events(pipe);
}

bool pipe_add_to_sample(struct pipe *pipe, uint32_t share, size_t index, uint64_t count)
{
    uint32_t *latest = &pipe->shares.items[share].sample;
    if (*latest != ANALYSIS_NONE) {
        uint16_t *sum = &pipe->samples.items[*latest].counts[index];
        if (count + *sum <= UINT16_MAX) {
            *sum += (uint16_t)count;
            return true;
        }
    }
    for (uint16_t part; count > 0; count -= part) {
        struct wave_sample *sample = ARRAY_PUSH(&pipe->samples);
        if (!sample)
            return false;
        part = (uint16_t)MIN(count, UINT16_MAX);
        *sample = (struct wave_sample){.share = share};
        sample->counts[index] = part;
        *latest = (uint32_t)pipe->samples.count - 1;
    }
    return true;
}
