/* SPDX-License-Identifier: MIT */
/* The times for which the layer held up submissions, which must not be counted against the
 * program. */
#include <stdlib.h>
#include <sys/param.h>

#include "clock_map.h"
#include "cpu_timeline.h"
#include "reader/order.h"

static int64_t held_until(const struct cpu_timeline *cpu, int64_t time)
{
    size_t begun = COUNT_AT_MOST(&cpu->holds, start, time);
    const struct layer_hold *last = begun ? &cpu->holds.items[begun - 1] : NULL;
    return last ? last->held_before + MIN(time, last->end) - last->start : 0;
}

int64_t cpu_timeline_held(const struct cpu_timeline *timeline, int64_t start, int64_t end)
{
    return held_until(timeline, end) - held_until(timeline, start);
}

static bool measure_idle(struct profile *profile)
{
    struct cpu_timeline *cpu = &profile->cpu;
    struct gpu_activity activity;
    bool done = gpu_activity_init(&activity, profile);
    for (size_t i = 0; done && i < cpu->holds.count; i++) {
        int64_t start = MAX(cpu->holds.items[i].start, 0);
        int64_t end = MIN(cpu->holds.items[i].end, profile->span);
        if (start < end)
            cpu->layer_idle += end - start - gpu_activity_between(&activity, start, end);
    }
    free(activity.items);

    struct error unused;
    return done && ((double)cpu->layer_idle <= NOTABLE_LAYER_SHARE * (double)profile->span ||
                    notes_add(&profile->notes, &unused,
                              "for %.0f%% of the span the GPU waited while the layer copied a "
                              "submission; the program does not have those gaps without a capture",
                              100 * (double)cpu->layer_idle / (double)profile->span) == 0);
}

bool profile_add_layer_holds(struct profile *profile, const struct clock_map *map)
{
    const struct context_cpu *records = &profile->context.cpu;
    struct cpu_timeline *cpu = &profile->cpu;
    if (!cpu->is_calibrated || records->holds.count == 0)
        return true;
    struct layer_hold hold = {.start = -CONTEXT_MAX_NS, .end = -CONTEXT_MAX_NS};
    for (size_t i = 0; i < records->holds.count; i++) {
        const struct context_hold *record = &records->holds.items[i];
        hold.held_before += hold.end - hold.start;
        hold.start = MAX(clock_map_time(map, record->start_ns), hold.end);
        hold.end = MAX(clock_map_time(map, record->end_ns), hold.start);
        if (!ARRAY_APPEND(&cpu->holds, hold))
            return false;
    }
    return measure_idle(profile);
}
