/* SPDX-License-Identifier: MIT */
#include "clock_map.h"

#include <math.h>

#include "reader/order.h"

#define MAX_DRIFT 0.02
#define MAX_POINT_ERROR_NS 50000

int64_t clock_clamp(double time)
{
    return llround(fmax(fmin(time, (double)CONTEXT_MAX_NS), -(double)CONTEXT_MAX_NS));
}

bool clock_map_add(struct clock_map *map, int64_t cpu_ns, int64_t ticks)
{
    struct clock_point point = {.cpu_ns = cpu_ns, .ticks = clock_clamp((double)ticks)};
    return (map->count > 0 && cpu_ns <= map->items[map->count - 1].cpu_ns) ||
           ARRAY_APPEND(map, point);
}

bool clock_map_is_steady(const struct clock_map *map)
{
    for (size_t i = 1; i < map->count; i++) {
        const struct clock_point *point = &map->items[i];
        double cpu_ns = (double)(point->cpu_ns - point[-1].cpu_ns);
        double gpu_ns = (double)(point->ticks - point[-1].ticks) / map->ticks_per_ns;
        if (fabs(gpu_ns - cpu_ns) > MAX_DRIFT * cpu_ns + MAX_POINT_ERROR_NS)
            return false;
    }
    return true;
}

int64_t clock_map_duration(const struct clock_map *map, int64_t ns)
{
    return clock_clamp((double)ns * map->ticks_per_ns);
}

int64_t clock_map_time(const struct clock_map *map, int64_t cpu_ns)
{
    size_t earlier = COUNT_AT_MOST(map, cpu_ns, cpu_ns);
    const struct clock_point *point = &map->items[earlier ? earlier - 1 : 0];
    return point->ticks + clock_map_duration(map, cpu_ns - point->cpu_ns);
}
