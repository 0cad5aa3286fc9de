/* SPDX-License-Identifier: MIT */
/* Decides which event a pipe's next wave belongs to. No wave token names its event, and the command
 * processor may write the markers of later events while an earlier one still launches waves. But a
 * pipe launches in order, and two kinds of token travel with its work: one before each dispatch,
 * and one after each draw or dispatch. */
#pragma once

#include "reader/analysis.h"
#include "reader/marker_log.h"

/* One engine's share of an event: the waves that it ran for it, in that engine's time. */
struct event_share {
    uint64_t end, waves;
    uint64_t start, wave_cycles;
    uint32_t marker; /* its index in the engine's log */
    uint32_t sample; /* index of its newest wave_sample, or ANALYSIS_NONE */
    uint32_t event;  /* index in the analysis, or ANALYSIS_NONE while that is not known */
    uint8_t work;    /* enum event_work */
    bool inferred, incomplete;
};

#define SAMPLE_WAVES SQTT_CATEGORY_COUNT

/* The instruction counts of a share's traced waves. Most shares have few, so the counts have 16
 * bits to save memory. When one would overflow, the share gets a further sample. */
struct wave_sample {
    uint32_t share;
    uint16_t counts[SAMPLE_WAVES + 1]; /* instructions by category, then waves */
};

/* Call pipe_init() first. */
struct pipe {
    bool is_graphics;
    bool is_used; /* it is the graphics pipe, or has an event or a launch */
    ARRAY_OF(struct event_share) shares;
    ARRAY_OF(struct wave_sample) samples;

    /* The outcome: the share that takes the next wave, or ANALYSIS_NONE. */
    uint32_t target;
    bool target_is_inferred, target_is_dispatch;

    bool launches_seen, passes_seen;
    bool is_closed;         /* until the next event, waves belong to none */
    uint32_t launched;      /* the last launch's share, or ANALYSIS_NONE */
    uint64_t program;       /* the address of the last launch's shader */
    uint32_t next_launch;   /* the first share that may still be launched */
    uint32_t last_dispatch; /* the latest share that is known to be a dispatch */
    bool launch_overlaps_draw;
    uint32_t settled; /* shares before it are known to have launched all their waves */
    uint32_t front;   /* the first share whose end no stage has reported */
    uint32_t passed[SQTT_STAGE_COUNT]; /* how many shares' ends each stage has reported */
    uint32_t running_waves;
    uint64_t last_wave_end;
    uint64_t last_token; /* the time of the last marker, launch or end of work */
};

void pipe_init(struct pipe *pipe, bool is_graphics);
/* False when out of memory. */
bool pipe_add_event(struct pipe *pipe, uint32_t marker, enum event_work work);
void pipe_launch(struct pipe *pipe, uint64_t program);
void pipe_pass(struct pipe *pipe, uint32_t stage);
/* Declares that all events so far have launched their waves. Otherwise an event that never ran,
 * such as an empty dispatch, would be given the waves of the next one. */
void pipe_settle(struct pipe *pipe);
/* Call it when a wave starts while no other runs and no command buffer is open. After a long pause,
 * such waves are taken to be another program's. */
void pipe_wake(struct pipe *pipe, uint64_t time);
/* Adds to one of the counts of a share's sample. False when out of memory. */
bool pipe_add_to_sample(struct pipe *pipe, uint32_t share, size_t index, uint64_t count);
/* Tokens were lost, so the next waves may be those of an event that we will never see. */
void pipe_lose_tokens(struct pipe *pipe);
