/* SPDX-License-Identifier: MIT */
/* What a capture says about GPU time, whether it is a thread trace or a timing file. Times are
 * ticks from its start: shader clock cycles in a trace, nanoseconds in a timing file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "reader/analysis.h"
#include "reader/cache_counters.h"
#include "reader/context.h"
#include "reader/frames.h"
#include "reader/names.h"
#include "settings/parse.h"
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
    DIMENSION_PASS,
    DIMENSION_SIZE,    /* a timing file's count, or a traced dispatch's workgroups */
    DIMENSION_SHADERS, /* "vs 0x1f fs 0x2e" */
    /* These two are empty until groupings.h fills them, and their names are not for showing. */
    DIMENSION_DRAW,
    DIMENSION_COMBINED,
    DIMENSION_COUNT,
};

struct profile_event {
    int64_t start, end;
    /* Less than end - start only in a row that merges commands with gaps between them. */
    int64_t time;
    int64_t removed; /* from the measured time, as the cost of the layer's timestamps */
    uint32_t name[DIMENSION_COUNT];
    uint32_t fit_group; /* only with CORRECTION_FITTED: whose cost it has, or PROFILE_NONE */
    uint32_t region;    /* of its innermost label, or PROFILE_NONE */
    uint32_t commands;
    uint32_t number;     /* its position in the whole file, even if only some frames were read */
    uint32_t renderpass; /* counts the executions of passes, from 1; 0 outside them */
    uint32_t position;   /* in its pass, or among the frame's events outside passes */
    uint32_t submit;     /* as in a submit call's `detail`; PROFILE_NONE if unknown */
    bool timed;          /* otherwise its times mean nothing */
    bool incomplete;     /* some or all of its time went unmeasured */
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

/* One execution of a render pass, from the start of its first event to the end of its last. */
struct profile_pass_run {
    int64_t start, end;
    uint32_t pass, queue, frame; /* names */
};

/* Sums over those executions of a pass whose shader invocations were counted. */
struct pass_invocations {
    double vertices, pixels;
    uint32_t run_count;
};

/* A row of a frame that --frame left out. With frames in flight it explains a wait in another. */
struct unread_work {
    uint64_t end_stamp, frame;
    int64_t time;
};

enum correction_kind {
    CORRECTION_NONE,
    CORRECTION_CALIBRATED,
    CORRECTION_FITTED,
};

/* What was done about the cost of a timing file's timestamps. */
struct correction {
    enum correction_kind kind;
    char statement[160]; /* completes "Timestamps ..."; empty for a trace */
    double residual;     /* of a fit, as a share of the time; NAN if it cannot be told */
    /* Of a fit's labels, pipelines and types, by name: 95% lie within so many ticks of the truth.
     * NULL or NAN where that is not known. */
    double *uncertainties[DIMENSION_COUNT];
};

/* Sentences for the user. */
struct notes {
    char **items;
    size_t count, capacity;
};

struct profile {
    const char *source;     /* static: "thread trace" */
    struct analysis *trace; /* an event's `number` is its index there; NULL for a timing file */
    double ticks_per_us;    /* 0 if the file does not say */
    int64_t span;           /* around all events, and all frames of `cpu` */
    int64_t gpu_start;      /* when the GPU's part begins, such as bin 0 of a trace's occupancy */
    /* A timing file's draw_start at tick 0, unless a spreadsheet rounded those. */
    uint64_t origin_stamp;
    bool has_origin_stamp;
    bool damaged;        /* events may be missing altogether */
    const char *cut_off; /* static: why the capture ends too early; NULL if it does not */
    struct names names[DIMENSION_COUNT];
    ARRAY_OF(struct profile_event) events; /* in the file's order */
    ARRAY_OF(struct profile_region) regions;
    ARRAY_OF(struct profile_barrier) barriers;
    ARRAY_OF(struct profile_pass_run) pass_runs; /* by start */
    /* For each name in DIMENSION_PASS, what identifies that pass in another capture. */
    struct names pass_keys;
    struct pass_invocations *pass_invocations; /* by that name; NULL if none was counted */
    ARRAY_OF(struct unread_work) unread_work;
    struct cpu_timeline cpu;
    struct cache_counters counters;
    struct correction correction;
    struct notes notes;
    struct context context;
};

/* Returns 0 or -errno. */
int notes_add(struct notes *notes, struct error *error, const char *format, ...) PRINTF_LIKE(3, 4);
void notes_finish(struct notes *notes);

void profile_finish(struct profile *profile);

/* In microseconds, or in cycles if the clock is unknown. */
double profile_time(const struct profile *profile, double ticks);

/* Whether work is missing for any reason but a row without times. */
static inline bool profile_lacks_work(const struct profile *profile)
{
    return profile->damaged || profile->cut_off;
}

/* NULL stands for all frames. */
bool profile_wants_frame(const struct range_list *wanted, uint64_t number);
/* Returns the frame's name, or NAME_FAILED. */
uint32_t profile_add_frame(struct profile *profile, uint64_t number);
/* 0 for NAME_NONE. */
uint64_t profile_frame_number(const struct profile *profile, uint32_t name);
/* NULL if the frame's boundaries are not known. */
const struct cpu_frame *profile_cpu_frame(const struct profile *profile, uint32_t name);

/* False if adding one of an event's names failed. */
bool profile_names_exist(const uint32_t name[DIMENSION_COUNT]);

/* NULL for a timing file. */
const struct analysis_work *profile_event_work(const struct profile *profile, uint32_t event);

/* Fills the error and returns -ENOMEM. */
int profile_out_of_memory(struct error *error);
