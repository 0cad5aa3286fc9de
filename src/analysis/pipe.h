/* SPDX-License-Identifier: MIT */
/* Decides which event a pipe's next wave belongs to. No wave token names its event, and the command
 * processor may write the markers of later events while an earlier one still launches waves. But a
 * pipe launches in order, and two kinds of token travel with its work: one before each dispatch,
 * and one after each draw or dispatch. */
#pragma once

#include "analysis/analysis.h"
#include "sqtt/decoder.h"

/* An event as one engine saw it, in that engine's time. */
struct event_share {
    uint64_t start, end;
    uint64_t waves, wave_cycles;
    uint32_t marker; /* its offset in the pipe's dwords */
    uint32_t sample; /* index of its traced waves' figures, or ANALYSIS_NONE */
    uint32_t event;  /* index in the analysis, once that is known */
    bool is_draw;
    bool inferred, incomplete;
};

/* Call pipe_init() first. */
struct pipe {
    bool is_graphics;
    ARRAY_OF(struct event_share) shares;

    /* The outcome: the share that takes the next wave, or ANALYSIS_NONE. */
    uint32_t target;
    bool target_is_inferred, target_is_dispatch;

    bool launches_seen, passes_seen;
    bool markers_lost;    /* since the last event */
    uint32_t launched;    /* the last launch's share, or ANALYSIS_NONE */
    uint32_t next_launch; /* no share before it can launch any more */
    bool launch_overlaps_draw;
    uint32_t settled; /* shares before it are known to have launched all their waves */
    uint32_t front;   /* the first share that no stage has passed */
    uint32_t passed[SQTT_STAGE_COUNT];
    uint32_t running_waves;
};

void pipe_init(struct pipe *pipe, bool is_graphics);
/* False when out of memory. */
bool pipe_add_event(struct pipe *pipe, uint32_t marker, bool is_draw);
void pipe_launch(struct pipe *pipe);
void pipe_pass(struct pipe *pipe, uint32_t stage);
/* Takes all events so far as launched, so that one that never ran cannot shift the later ones. */
void pipe_settle(struct pipe *pipe);
/* Tokens were lost, so the next waves may be those of an event that we will never see. */
void pipe_lose_tokens(struct pipe *pipe);
