/* SPDX-License-Identifier: MIT */
/* Writes the Trace Event JSON that Perfetto opens. Times are given in a profile's ticks. */
#pragma once

#include <stdio.h>

#include "reader/profile.h"

struct trace_events {
    FILE *file;
    const struct profile *profile;
    int64_t origin_ns; /* the time that is written for tick 0 */
    uint32_t next_thread, next_arrow;
    bool has_entries, out_of_memory;
};

struct track {
    uint32_t process, thread;
};

struct used_track {
    uint32_t thread;
    int64_t end;
};

/* The slices of a track must nest, so one that overlaps its neighbour goes to another track of its
 * group. Set `process` and `name`, and zero the rest. */
struct track_group {
    uint32_t process;
    const char *name;
    ARRAY_OF(struct used_track) tracks;
};

void track_group_finish(struct track_group *group);

struct trace_events trace_events_begin(FILE *file, const struct profile *profile);
/* False if memory ran out at any point. */
bool trace_events_end(struct trace_events *out);

/* `of` is "process" or "thread". */
void trace_events_name(struct trace_events *out, const char *of, struct track track,
                       const char *name);
/* For slices in order of start. */
struct track trace_events_take_track(struct trace_events *out, struct track_group *group,
                                     int64_t start, int64_t end);
/* The caller writes the members of its `args`, and then "}}". */
void trace_events_begin_slice(struct trace_events *out, struct track track, const char *category,
                              const char *name, int64_t start, int64_t end);
/* Writes `prefix` and then the text as JSON, or nothing if it is NULL. */
void trace_events_text(struct trace_events *out, const char *prefix, const char *text);
/* Writes a comma, and a member in microseconds. */
void trace_events_duration(struct trace_events *out, const char *key, int64_t ticks);
/* Joins the innermost slices at two moments. */
void trace_events_arrow(struct trace_events *out, struct track from, int64_t start, struct track to,
                        int64_t end);
void trace_events_counter(struct trace_events *out, uint32_t process, const char *name,
                          const char *unit, int64_t time, double value);
