/* SPDX-License-Identifier: MIT */
/* Puts times of CLOCK_MONOTONIC on a profile's time line. */
#pragma once

#include "reader/profile.h"

struct clock_point {
    int64_t cpu_ns, ticks;
};

/* Instants that are known on both clocks. The clocks drift apart, so a time is converted from the
 * latest point before it. free() `items`. */
struct clock_map {
    struct clock_point *items;
    size_t count, capacity;
    double ticks_per_ns;
};

/* Ignores a point that is not later than the last. False when out of memory. */
bool clock_map_add(struct clock_map *map, int64_t cpu_ns, int64_t ticks);
/* Whether both clocks ran at the same rate between the points, but for drift and the points' error.
 */
bool clock_map_is_steady(const struct clock_map *map);
/* The map has a point. */
int64_t clock_map_time(const struct clock_map *map, int64_t cpu_ns);
int64_t clock_map_duration(const struct clock_map *map, int64_t ns);
/* The nearest whole number that is small enough to be added to any other time. */
int64_t clock_clamp(double time);
