/* SPDX-License-Identifier: MIT */
#include "clock_map.h"

#include <math.h>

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

int64_t clock_map_duration(const struct clock_map *map, int64_t ns)
{
    return clock_clamp((double)ns * map->ticks_per_ns);
}

int64_t clock_map_time(const struct clock_map *map, int64_t cpu_ns)
{
    size_t low = 0, high = map->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (map->items[middle].cpu_ns <= cpu_ns)
            low = middle;
        else
            high = middle;
    }
    return map->items[low].ticks + clock_map_duration(map, cpu_ns - map->items[low].cpu_ns);
}
