/* SPDX-License-Identifier: MIT */
/* What a capture says about GPU time, whether it is a thread trace or a timing file. Times are
 * ticks from its start: shader clock cycles in a trace, nanoseconds in a timing file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "reader/analysis.h"
#include "reader/context.h"
#include "reader/names.h"
#include "util/message.h"

#define PROFILE_NONE UINT32_MAX /* in place of an index */
/* No time is larger, so two can be added. */
#define PROFILE_MAX_TICKS (INT64_C(1) << 61)

/* The ways to group events. Only labels nest. */
enum dimension {
    DIMENSION_LABEL,
    DIMENSION_PIPELINE,
    DIMENSION_TYPE,
    DIMENSION_QUEUE,
    DIMENSION_FRAME,
    DIMENSION_COUNT,
};

struct profile_event {
    int64_t start, end;
    /* Less than end - start only in a row that merges commands with gaps between them. */
    int64_t time;
    uint32_t name[DIMENSION_COUNT];
    uint32_t region; /* of its innermost label, or PROFILE_NONE */
    uint32_t commands;
    bool timed;      /* otherwise its times mean nothing */
    bool incomplete; /* some or all of its time went unmeasured */
    bool inferred;
};

/* One stretch under a label. A parent precedes its children. */
struct profile_region {
    int64_t start, end;
    uint32_t label, queue;
    uint32_t parent; /* or PROFILE_NONE */
};

struct profile_barrier {
    int64_t start, end;
    uint32_t label, queue;
    uint32_t layout_transitions;
    bool internal;
};

/* Sentences for the user. */
struct notes {
    char **items;
    size_t count, capacity;
};

struct profile {
    const char *source;     /* static: "thread trace" */
    struct analysis *trace; /* its events match `events`; NULL for a timing file */
    double ticks_per_us;    /* 0 if the file does not say */
    int64_t span;
    bool damaged; /* events may be missing altogether */
    struct names names[DIMENSION_COUNT];
    ARRAY_OF(struct profile_event) events; /* in the file's order */
    ARRAY_OF(struct profile_region) regions;
    ARRAY_OF(struct profile_barrier) barriers;
    struct notes notes;
    struct context context;
};

/* Returns 0 or -errno. */
int notes_add(struct notes *notes, struct error *error, const char *format, ...) PRINTF_LIKE(3, 4);
void notes_finish(struct notes *notes);

void profile_finish(struct profile *profile);

/* In microseconds, or in cycles if the clock is unknown. */
double profile_time(const struct profile *profile, double ticks);

/* False if adding one of an event's names failed. */
bool profile_names_exist(const uint32_t name[DIMENSION_COUNT]);

/* NULL for a timing file. */
const struct analysis_work *profile_event_work(const struct profile *profile, uint32_t event);

/* Fills the error and returns -ENOMEM. */
int profile_out_of_memory(struct error *error);
