/* SPDX-License-Identifier: MIT */
#include "pipe.h"

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static void choose_target(struct pipe *pipe)
{
    uint32_t count = (uint32_t)pipe->shares.count;
    if (pipe->launches_seen && !pipe->is_graphics) {
        pipe->target = pipe->launched;
        pipe->target_is_inferred = false;
        return;
    }
    if (count == 0 || pipe->markers_lost)
        return;

    /* Pixel waves still start after the first stage has passed their draw, so the last event stays
     * the target until another is known. */
    pipe->target = pipe->passes_seen && pipe->front < count ? pipe->front : count - 1;
    if (pipe->launched != ANALYSIS_NONE)
        pipe->target = larger(pipe->target, pipe->launched);
    pipe->target_is_dispatch = !pipe->is_graphics || pipe->target == pipe->launched;
    pipe->target_is_inferred = pipe->target != pipe->launched || pipe->launch_overlaps_draw;
}

void pipe_init(struct pipe *pipe, bool is_graphics)
{
    *pipe = (struct pipe){
        .is_graphics = is_graphics,
        .target = ANALYSIS_NONE,
        .target_is_dispatch = !is_graphics,
        .launched = ANALYSIS_NONE,
    };
}

bool pipe_add_event(struct pipe *pipe, uint32_t marker, bool is_draw)
{
    struct event_share *share = ARRAY_PUSH(&pipe->shares);
    if (!share)
        return false;
    *share = (struct event_share){
        .marker = marker,
        .sample = ANALYSIS_NONE,
        .event = ANALYSIS_NONE,
        /* A task shader is a draw's part that a compute pipe launches. */
        .is_draw = is_draw && pipe->is_graphics,
    };
    pipe->markers_lost = false;
    choose_target(pipe);
    return true;
}

void pipe_launch(struct pipe *pipe)
{
    uint32_t next = larger(pipe->next_launch, pipe->front);
    while (next < pipe->shares.count && pipe->shares.items[next].is_draw)
        next++;
    bool has_event = next < pipe->shares.count;
    pipe->launched = has_event ? next : ANALYSIS_NONE;
    pipe->next_launch = next + has_event;
    pipe->launch_overlaps_draw = pipe->target_is_inferred && pipe->running_waves > 0;
    pipe->launches_seen = true;
    choose_target(pipe);
    if (!has_event) {
        pipe->target = ANALYSIS_NONE;
        pipe->target_is_dispatch = true;
    }
}

void pipe_pass(struct pipe *pipe, uint32_t stage)
{
    uint32_t passed = larger(pipe->passed[stage], pipe->settled);
    pipe->passed[stage] = passed + (passed < pipe->shares.count);
    pipe->front = larger(pipe->front, pipe->passed[stage]);
    pipe->passes_seen = true;
    choose_target(pipe);
}

void pipe_settle(struct pipe *pipe)
{
    pipe->settled = pipe->front = (uint32_t)pipe->shares.count;
    choose_target(pipe);
}

void pipe_lose_tokens(struct pipe *pipe)
{
    for (size_t share = pipe->target; share < pipe->shares.count; share++)
        pipe->shares.items[share].incomplete = true;
    pipe->target = pipe->launched = ANALYSIS_NONE;
    pipe->markers_lost = true;
    pipe_settle(pipe);
}
