/* SPDX-License-Identifier: MIT */
/* Moves the context file's frames and calls onto the profile's time line. */
#include "cpu_timeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "clock_map.h"
#include "reader/order.h"
#include "trace_queues.h"

static bool map_timing_clock(const struct profile *profile, struct clock_map *map)
{
    const struct context_cpu *records = &profile->context.cpu;
    for (size_t i = 0; profile->has_origin_stamp && i < records->calibrations.count; i++) {
        const struct context_calibration *point = &records->calibrations.items[i];
        if (point->has_gpu_ns &&
            !clock_map_add(map, point->cpu_ns,
                           (int64_t)((uint64_t)point->gpu_ns - profile->origin_stamp)))
            return false;
    }
    return true;
}

void profile_delay_gpu_times(struct profile *profile, int64_t ticks)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        profile->events.items[i].start += ticks;
        profile->events.items[i].end += ticks;
    }
    for (size_t i = 0; i < profile->regions.count; i++) {
        profile->regions.items[i].start += ticks;
        profile->regions.items[i].end += ticks;
    }
    for (size_t i = 0; i < profile->barriers.count; i++) {
        profile->barriers.items[i].start += ticks;
        profile->barriers.items[i].end += ticks;
    }
    for (size_t i = 0; i < profile->pass_runs.count; i++) {
        profile->pass_runs.items[i].start += ticks;
        profile->pass_runs.items[i].end += ticks;
    }
    profile->span += ticks;
    profile->gpu_start += ticks;
    profile->origin_stamp -= (uint64_t)ticks;
}

static const struct context_frame *first_frame(const struct context_cpu *records,
                                               const struct range_list *wanted)
{
    for (size_t i = 0; i < records->frames.count; i++) {
        if (profile_wants_frame(wanted, records->frames.items[i].number))
            return &records->frames.items[i];
    }
    return NULL;
}

/* Leaves at least one point in the map. */
static bool map_clock(struct profile *profile, const struct range_list *wanted,
                      struct clock_map *map)
{
    const struct context_cpu *records = &profile->context.cpu;
    if (!(profile->trace ? trace_map_clock(profile, map) : map_timing_clock(profile, map)))
        return false;
    const struct context_frame *first = first_frame(records, wanted);
    profile->cpu.is_calibrated = map->count > 0 && clock_map_is_steady(map);
    if (!profile->cpu.is_calibrated) {
        bool disagree = map->count > 0;
        map->count = 0;
        return clock_map_add(map, first ? first->start_ns : trace_first_call_ns(profile), 0) &&
               (!disagree ||
                notes_add(&profile->notes, &(struct error){0},
                          "the GPU's clock did not keep pace with the CPU's, so frames "
                          "and calls are not on the events' time line") == 0);
    }

    int64_t lead = first ? MAX(-clock_map_time(map, first->start_ns), 0) : 0;
    profile_delay_gpu_times(profile, lead);
    for (size_t i = 0; i < map->count; i++)
        map->items[i].ticks += lead;

    int64_t near_ns = first ? first->start_ns : map->items[0].cpu_ns;
    profile->cpu.monotonic_origin_ns =
        near_ns - clock_clamp((double)clock_map_time(map, near_ns) / map->ticks_per_ns);
    const struct context_calibration *point = records->calibrations.items;
    if (records->calibrations.count > 0 && point->boottime_ns)
        profile->cpu.boottime_origin_ns =
            profile->cpu.monotonic_origin_ns + point->boottime_ns - point->cpu_ns;
    return true;
}

static bool add_frames(struct profile *profile, const struct range_list *wanted,
                       const struct clock_map *map, uint32_t *tids)
{
    const struct context_cpu *records = &profile->context.cpu;
    for (size_t i = 0; i < records->frames.count; i++) {
        const struct context_frame *record = &records->frames.items[i];
        if (!profile_wants_frame(wanted, record->number))
            continue;
        struct cpu_frame frame = {
            .name = profile_add_frame(profile, record->number),
            .start = clock_map_time(map, record->start_ns),
        };
        frame.end = frame.start + clock_map_duration(map, record->end_ns - record->start_ns);
        tids[profile->cpu.frames.count] = record->tid;
        if (frame.name == NAME_FAILED || !ARRAY_APPEND(&profile->cpu.frames, frame))
            return false;
        profile->span = MAX(profile->span, frame.end);
    }
    return true;
}

static bool index_frames(struct profile *profile)
{
    struct cpu_timeline *cpu = &profile->cpu;
    cpu->frame_by_name = calloc(names_end(&profile->names[DIMENSION_FRAME]), sizeof(uint32_t));
    for (uint32_t i = 0; cpu->frame_by_name && i < cpu->frames.count; i++)
        cpu->frame_by_name[cpu->frames.items[i].name] = i + 1;
    return cpu->frame_by_name != NULL;
}

/* Lists each thread that the records mention. Its entries in `seen` are sorted so that those with a
 * name come last, and the very last has its latest name. */
static bool add_threads(struct profile *profile)
{
    const struct context_cpu *records = &profile->context.cpu;
    struct order seen = {0};
    bool done = true;
    for (size_t i = 0; done && i < records->calls.count; i++) {
        if (i == 0 || records->calls.items[i].tid != records->calls.items[i - 1].tid)
            done = order_add(&seen, records->calls.items[i].tid, false, 0);
    }
    for (size_t i = 0; done && i < records->frames.count; i++)
        done = !records->frames.items[i].tid ||
               order_add(&seen, records->frames.items[i].tid, false, 0);
    for (size_t i = 0; done && i < records->threads.count; i++)
        done = order_add(&seen, records->threads.items[i].tid, true, i);
    order_sort(&seen);

    for (size_t i = 0; done && i < seen.count; i++) {
        const struct order_entry *entry = &seen.items[i];
        if (i + 1 < seen.count && entry[1].group == entry->group)
            continue;
        char tid[16];
        snprintf(tid, sizeof(tid), "%" PRIu32, entry->group);
        struct cpu_thread thread = {
            .tid = entry->group,
            .name = strdup(entry->key ? records->threads.items[entry->index].name : tid),
        };
        done = thread.name && ARRAY_APPEND(&profile->cpu.threads, thread);
        if (!done)
            free(thread.name);
    }
    free(seen.items);
    return done;
}

static bool lies_in_a_frame(const struct cpu_timeline *cpu, const struct cpu_call *call)
{
    size_t frame = frames_after(cpu, call->start);
    return frame < cpu->frames.count && cpu->frames.items[frame].start < call->end;
}

static bool add_calls(struct profile *profile, bool only_in_frames, const struct clock_map *map)
{
    const struct context_cpu *records = &profile->context.cpu;
    struct cpu_timeline *cpu = &profile->cpu;
    cpu->has_calls = records->calls.count > 0;
    struct order order = {0};
    bool done = true;
    for (size_t i = 0; done && i < records->calls.count; i++)
        done = order_add(&order, records->calls.items[i].tid, records->calls.items[i].start_ns, i);
    order_sort(&order);

    int64_t last_end = 0;
    for (size_t i = 0; done && i < order.count; i++) {
        const struct context_call *record = &records->calls.items[order.items[i].index];
        struct cpu_call call = {
            .start = clock_map_time(map, record->start_ns),
            .detail = record->detail,
            .thread = (uint32_t)(frames_find_thread(cpu, record->tid) - cpu->threads.items),
            .kind = record->kind,
        };
        call.end = call.start + clock_map_duration(map, record->end_ns - record->start_ns);
        if (i > 0 && order.items[i - 1].group == record->tid)
            call.start = MAX(call.start, last_end);
        last_end = call.end = MAX(call.end, call.start);
        if (!only_in_frames || lies_in_a_frame(cpu, &call))
            done = ARRAY_APPEND(&cpu->calls, call);
    }
    free(order.items);
    return done;
}

static bool note_layer_time(struct profile *profile)
{
    int64_t in_layer = 0, total = 0;
    for (size_t i = 0; i < profile->cpu.frames.count; i++) {
        in_layer += profile->cpu.frames.items[i].in_layer;
        total += profile->cpu.frames.items[i].end - profile->cpu.frames.items[i].start;
    }
    return (double)in_layer <= NOTABLE_LAYER_SHARE * (double)total ||
           notes_add(&profile->notes, &(struct error){0},
                     "%.0f%% of the frame time went into starting or stopping a capture; take "
                     "several frames, and go by the later ones",
                     100 * (double)in_layer / (double)total) == 0;
}

static bool explain_frames(struct profile *profile, const uint32_t *tids)
{
    if (profile->cpu.frames.count == 0)
        return true;
    struct gpu_activity activity;
    bool done = gpu_activity_init(&activity, profile) &&
                frames_find_bounds(profile, &activity, tids) &&
                frames_find_hitches(profile, &activity) && note_layer_time(profile);
    free(activity.items);
    return done;
}

/* The CPU's records go on after the GPU's were cut off. Those frames would read as idle. */
static bool ends_before_its_frames(const struct profile *profile, uint64_t *last)
{
    const struct context_cpu *records = &profile->context.cpu;
    if (!profile->cut_off || profile->events.count == 0 || records->frames.count == 0)
        return false;
    for (size_t i = 0; i < profile->events.count; i++) {
        uint32_t name = profile->events.items[i].name[DIMENSION_FRAME];
        *last = MAX(*last, profile_frame_number(profile, name));
    }
    return *last >= records->frames.items[0].number &&
           *last < records->frames.items[records->frames.count - 1].number;
}

bool profile_add_cpu_timeline(struct profile *profile, const struct range_list *wanted)
{
    if (profile->ticks_per_us == 0)
        return true;
    struct range measured = {0};
    const struct range_list until_cut = {.items = &measured, .count = 1};
    if (!wanted && ends_before_its_frames(profile, &measured.last))
        wanted = &until_cut;
    struct clock_map map = {.ticks_per_ns = profile->ticks_per_us / 1000};
    uint32_t *tids = calloc(profile->context.cpu.frames.count + 1, sizeof(*tids));
    bool done = tids && map_clock(profile, wanted, &map) &&
                add_frames(profile, wanted, &map, tids) &&
                trace_add_queue_events(profile, wanted, &map) && index_frames(profile) &&
                add_threads(profile) && add_calls(profile, wanted != NULL, &map) &&
                profile_add_cache_counters(profile, &map) &&
                profile_add_layer_holds(profile, &map) && explain_frames(profile, tids);
    free(tids);
    free(map.items);
    return done;
}

size_t frames_after(const struct cpu_timeline *cpu, int64_t time)
{
    return COUNT_AT_MOST(&cpu->frames, end, time);
}

static int compare_threads(const void *left, const void *right)
{
    const struct cpu_thread *a = left, *b = right;
    return COMPARE(a->tid, b->tid);
}

const struct cpu_thread *frames_find_thread(const struct cpu_timeline *cpu, uint32_t tid)
{
    return cpu->threads.count == 0
               ? NULL
               : bsearch(&(struct cpu_thread){.tid = tid}, cpu->threads.items, cpu->threads.count,
                         sizeof(struct cpu_thread), compare_threads);
}

void cpu_timeline_finish(struct cpu_timeline *timeline)
{
    for (size_t i = 0; i < timeline->threads.count; i++)
        free(timeline->threads.items[i].name);
    for (size_t i = 0; i < timeline->hitches.count; i++)
        free(timeline->hitches.items[i].cause);
    free(timeline->frames.items);
    free(timeline->frame_by_name);
    free(timeline->threads.items);
    free(timeline->calls.items);
    free(timeline->hitches.items);
    free(timeline->queue_events.items);
    free(timeline->holds.items);
}
