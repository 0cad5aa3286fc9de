/* SPDX-License-Identifier: MIT */
/* A profile's events added up in every dimension, and the gaps between them. */
#pragma once

#include "reader/profile.h"

struct summary_group {
    int64_t time;      /* how long at least one of its events ran */
    int64_t self_time; /* for a label: the same without the labels inside it */
    int64_t longest;
    int64_t removed; /* the sum of its events' */
    uint64_t events, timed_events, commands;
    bool inferred, incomplete;
    /* Only for draws and combined groups: the first event, and a bit for each dimension in which
     * another has a different name. */
    uint32_t first_event;
    unsigned varying;
};

/* No event was running on any queue. */
struct summary_gap {
    int64_t start, end;
    uint32_t after, before; /* events */
    uint32_t barriers;      /* that overlap it */
};

struct summary {
    const struct profile *profile;
    /* By name. A label includes the labels inside it. `work` is NULL for a timing file. */
    struct summary_group *groups[DIMENSION_COUNT];
    struct analysis_work *work[DIMENSION_COUNT];
    struct summary_group total;
    struct analysis_work total_work;
    int64_t barrier_time, gap_time;
    ARRAY_OF(struct summary_gap) gaps;
};

/* The group that holds only this event. */
struct summary_group summary_group_of(const struct profile_event *event);

/* Returns 0 or -ENOMEM. Always finish the summary. */
int summary_init(struct summary *summary, const struct profile *profile, struct error *error);
void summary_finish(struct summary *summary);
