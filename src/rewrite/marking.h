/* SPDX-License-Identifier: MIT */
/* Copies a stream step by step, and keeps the markers that it is told to add well formed. */
#pragma once

#include "ib_writer.h"

/* A command buffer, as RGP sees it. */
struct marked_commands {
    uint32_t id, next_event;
    uint64_t timestamps;
};

struct event_name {
    enum marker_event event;
    void *pipeline;
    const uint32_t *size; /* Of a dispatch; NULL to take the packet's. */
    bool is_drivers;
};

/* An event of a gang's leader, whose task shaders run on the follower's ring. */
struct task_event {
    uint32_t marker[3];
    uint32_t packets;
    void *pipeline;
};

/* A cached result of the client's name_shaders(). */
struct named_shaders {
    const struct shader_set *shaders;
    void *pipeline;
    uint64_t hash;
};

#define MARKING_RECENT_NAMES 32u

struct bind_point {
    uint64_t bound;            /* The hash in the last bind marker. */
    struct named_shaders last; /* Of the last event. */
};

struct marking {
    struct ib_writer writer;
    struct copier_counts counts;
    uint32_t commands_count;
    ARRAY_OF(struct task_event) tasks;

    const struct stream *stream;
    struct copier_ib *ibs;
    const struct stream_step *step; /* The next to copy. */
    bool plain_is_copied;           /* Of that step. */

    struct marked_commands *commands;
    struct bind_point bind_points[2];                        /* Graphics, compute. */
    struct named_shaders recent_names[MARKING_RECENT_NAMES]; /* By the index of their set. */

    bool in_barrier;
    bool barrier_is_implied;  /* No call asked for it: it only encloses a flush or a transition. */
    bool barrier_runs_work;   /* The driver's next events belong inside it. */
    uint32_t implied_barrier; /* The reason to give a flush that no barrier encloses, or 0. */
    uint64_t flushes;
    uint32_t transitions;     /* In the open barrier. */
    uint32_t last_transition; /* Its MARKER_TRANSITION_*, until the next flush. */
};

void marking_begin(struct marking *marking, const struct stream *stream, enum pm4_ring ring,
                   struct copier_ib *ibs);

/* Copies all steps before `until`, none of which may be work, and its plain packets. */
void marking_copy_up_to(struct marking *marking, const struct stream_step *until);

/* Copies the next step, and no marker with it. */
void marking_copy_step(struct marking *marking);

/* Copies the steps from `first` to `last`, both work, as one event. */
void marking_copy_event(struct marking *marking, const struct stream_step *first,
                        const struct stream_step *last, const struct event_name *name);

/* The fast path for a series: copies up to `count` draws like `call`, each with its event and its
 * API call markers. It stops at a draw that needs any other marker, and returns how many it copied.
 */
uint32_t marking_copy_draws(struct marking *marking, const struct api_call *call, uint32_t count);

/* The same as marking_copy_event() for task shaders on a follower's ring. */
void marking_copy_task(struct marking *marking, const struct stream_step *first,
                       const struct stream_step *last, const struct task_event *task);

/* Copies a call of generated commands as one event, whose shaders are not known. */
void marking_copy_generated(struct marking *marking, const struct stream_step *call);

/* `commands` lives until its end. Only a primary one gets timestamps. */
void marking_start_commands(struct marking *marking, struct marked_commands *commands,
                            const struct call_list *call_list, bool primary);
void marking_end_commands(struct marking *marking, struct marked_commands *outer);

void marking_start_barrier(struct marking *marking, uint32_t reason);
void marking_end_barrier(struct marking *marking);
void marking_bind(struct marking *marking, bool is_compute, uint64_t hash);

void marking_bracket(struct marking *marking, enum marker_call api, bool is_end);
