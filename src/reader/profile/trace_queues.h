/* SPDX-License-Identifier: MIT */
/* What a trace's queue events say of its frames and clocks. False means out of memory. */
#pragma once

#include "clock_map.h"

/* Gives each event the frame in which its command buffer was submitted. Unless the context file
 * has frames, adds one to it from each present to the next. */
bool trace_find_frames(struct profile *profile);

/* Adds a point for each command buffer whose start is both in the tokens and in a queue event. */
bool trace_map_clock(const struct profile *profile, struct clock_map *map);

/* When the first queue event was called, in nanoseconds of the CPU's clock; 0 if there is none. */
int64_t trace_first_call_ns(const struct profile *profile);

/* Those of the frames in `wanted`, or all if that is NULL. */
bool trace_add_queue_events(struct profile *profile, const struct range_list *wanted,
                            const struct clock_map *map);

/* A value of the GPU's timestamp counter, through a map to which trace_map_clock() has added. */
int64_t trace_map_timestamp(const struct profile *profile, const struct clock_map *map,
                            uint64_t timestamp);
