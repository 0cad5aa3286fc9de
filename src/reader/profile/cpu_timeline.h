/* SPDX-License-Identifier: MIT */
/* The steps that fill a profile's `cpu`. All return false when out of memory. */
#pragma once

#include "gpu_activity.h"
#include "reader/profile.h"
#include "settings/parse.h"

/* If the layer itself took more than this share of the time, a note says so. */
#define NOTABLE_LAYER_SHARE 0.05

/* Does all of it, for the frames in `wanted`, or for all if that is NULL. If frames begin before
 * the first event, the GPU's times move so that 0 is the first frame's start. */
bool profile_add_cpu_timeline(struct profile *profile, const struct range_list *wanted);

/* Moves all that the GPU did, and the end of the span. */
void profile_delay_gpu_times(struct profile *profile, int64_t ticks);

struct clock_map;
bool profile_add_cache_counters(struct profile *profile, const struct clock_map *map);
bool profile_add_layer_holds(struct profile *profile, const struct clock_map *map);

/* `tids` has each frame's thread. */
bool frames_find_bounds(struct profile *profile, const struct gpu_activity *activity,
                        const uint32_t *tids);
bool frames_find_hitches(struct profile *profile, const struct gpu_activity *activity);

/* The index of the first frame that ends after `time`. */
size_t frames_after(const struct cpu_timeline *cpu, int64_t time);
/* NULL if it neither made a call nor ended a frame. */
const struct cpu_thread *frames_find_thread(const struct cpu_timeline *cpu, uint32_t tid);
