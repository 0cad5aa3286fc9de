/* SPDX-License-Identifier: MIT */
/* What bounds a frame. docs/reading.md states the rule. */
#include <stdlib.h>
#include <sys/param.h>

#include "busy.h"
#include "cpu_timeline.h"

/* A GPU that is this busy is the limit, wherever and however the program waits for it. */
#define SATURATED_SHARE 0.85
/* Timestamps that take more of a frame than this may have changed what bounds it. */
#define DISTURBED_SHARE 0.1

const char *frame_bound_word(enum frame_bound bound)
{
    static const char *const words[FRAME_BOUND_COUNT] = {
        [FRAME_BOUND_CPU] = "cpu",
        [FRAME_BOUND_GPU] = "gpu",
        [FRAME_BOUND_PRESENT] = "present",
    };
    return words[bound];
}

static bool waits_for_display(enum cpu_call_kind kind)
{
    return kind == CPU_CALL_ACQUIRE || kind == CPU_CALL_PRESENT;
}

static bool waits_for_queue(enum cpu_call_kind kind)
{
    return kind == CPU_CALL_WAIT_FENCE || kind == CPU_CALL_WAIT_SEMAPHORE ||
           kind == CPU_CALL_WAIT_QUERY || kind == CPU_CALL_WAIT_IDLE;
}

static bool measure_own_work(struct profile *profile)
{
    struct busy busy;
    struct order order = {0};
    bool done =
        busy_init(&busy, &profile->names[DIMENSION_FRAME]) && busy_order(&order, profile, false);
    if (done)
        busy_measure(&busy, profile, DIMENSION_FRAME, order.items, order.count);
    for (size_t i = 0; done && i < profile->cpu.frames.count; i++) {
        struct cpu_frame *frame = &profile->cpu.frames.items[i];
        frame->gpu_busy = MIN(busy.by_name[frame->name].time, frame->end - frame->start);
    }
    busy_finish(&busy);
    free(order.items);
    return done;
}

/* An idle GPU tells what a wait was for only if the program presents, so that there is something
 * else to wait for, and if none of the work went unmeasured. */
static bool idle_means_display(const struct profile *profile)
{
    bool presents = false;
    for (size_t i = 0; i < profile->cpu.calls.count; i++)
        presents |= waits_for_display(profile->cpu.calls.items[i].kind);
    for (size_t i = 0; presents && i < profile->events.count; i++) {
        if (profile->events.items[i].incomplete)
            return false;
    }
    return presents;
}

/* The call does not tell what it waits for: an acquire blocks behind a slow GPU, and a fence behind
 * the display's refresh. So the part of a wait in which the GPU works counts as the GPU's. */
static void add_waits(struct profile *profile, const struct gpu_activity *activity,
                      const uint32_t *tids)
{
    struct cpu_timeline *cpu = &profile->cpu;
    bool idle_is_display = idle_means_display(profile);
    for (size_t i = 0; i < cpu->calls.count; i++) {
        const struct cpu_call *call = &cpu->calls.items[i];
        if (!waits_for_display(call->kind) && !waits_for_queue(call->kind))
            continue;
        for (size_t at = frames_after(cpu, call->start);
             at < cpu->frames.count && cpu->frames.items[at].start < call->end; at++) {
            struct cpu_frame *frame = &cpu->frames.items[at];
            int64_t start = MAX(call->start, frame->start), end = MIN(call->end, frame->end);
            if (tids[at] != cpu->threads.items[call->thread].tid || end <= start)
                continue;
            /* While the layer holds up another thread's submission, the wait is for the layer. */
            int64_t length = end - start - cpu_timeline_held(cpu, start, end);
            int64_t for_gpu = waits_for_queue(call->kind) && !idle_is_display ? length
                              : cpu->is_calibrated
                                  ? gpu_activity_between(activity, start, end)
                                  : MIN(end - start, MAX(frame->gpu_busy - frame->gpu_wait, 0));
            frame->gpu_wait += for_gpu;
            frame->present_wait += MAX(length - for_gpu, 0);
        }
    }
}

static void add_layer_time(struct cpu_timeline *cpu)
{
    for (size_t i = 0; i < cpu->calls.count; i++) {
        const struct cpu_call *call = &cpu->calls.items[i];
        size_t at = call->kind == CPU_CALL_LAYER ? frames_after(cpu, call->start) : SIZE_MAX;
        if (at < cpu->frames.count && cpu->frames.items[at].start < call->end) {
            struct cpu_frame *frame = &cpu->frames.items[at];
            frame->in_layer += MIN(call->end, frame->end) - MAX(call->start, frame->start);
            frame->in_layer = MIN(frame->in_layer, frame->end - frame->start);
        }
    }
    for (size_t i = 0; i < cpu->frames.count; i++) {
        struct cpu_frame *frame = &cpu->frames.items[i];
        int64_t held = cpu_timeline_held(cpu, frame->start, frame->end);
        frame->own_time = MAX(frame->end - frame->start - frame->in_layer - held, frame->gpu_busy);
    }
}

/* The frame is judged as it would be without the layer's starting, stopping and copying. */
static enum frame_bound bound_of(const struct cpu_frame *frame, bool knows_waits)
{
    int64_t time = frame->own_time;
    if (time > 0 && (double)frame->gpu_busy >= SATURATED_SHARE * (double)time)
        return FRAME_BOUND_GPU;
    if (!knows_waits)
        return FRAME_BOUND_UNKNOWN;
    if (time - frame->gpu_wait - frame->present_wait >= MAX(frame->gpu_wait, frame->present_wait))
        return FRAME_BOUND_CPU;
    return frame->gpu_wait >= frame->present_wait ? FRAME_BOUND_GPU : FRAME_BOUND_PRESENT;
}

/* Where work went unmeasured, a GPU that seems idle may not have been. */
static void withdraw_display_verdicts(struct profile *profile)
{
    struct cpu_timeline *cpu = &profile->cpu;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        uint32_t number = event->incomplete ? cpu->frame_by_name[event->name[DIMENSION_FRAME]] : 0;
        if (number > 0 && cpu->frames.items[number - 1].bound == FRAME_BOUND_PRESENT)
            cpu->frames.items[number - 1].bound = FRAME_BOUND_UNKNOWN;
    }
}

/* The cost of timestamps is taken off the GPU's time but stays in the frame's, where it would pass
 * for the CPU's. */
static bool withdraw_cpu_verdicts(struct profile *profile)
{
    int64_t *removed = calloc(names_end(&profile->names[DIMENSION_FRAME]), sizeof(*removed));
    if (!removed)
        return false;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        int64_t *sum = &removed[event->name[DIMENSION_FRAME]];
        *sum = MIN(*sum + MAX(event->removed, 0), PROFILE_MAX_TICKS);
    }
    size_t count = 0;
    for (size_t i = 0; i < profile->cpu.frames.count; i++) {
        struct cpu_frame *frame = &profile->cpu.frames.items[i];
        if (frame->bound == FRAME_BOUND_CPU &&
            (double)removed[frame->name] > DISTURBED_SHARE * (double)frame->own_time) {
            frame->bound = FRAME_BOUND_UNKNOWN;
            count++;
        }
    }
    free(removed);
    return count == 0 ||
           notes_add(
               &profile->notes, &(struct error){0},
               "timestamps took so much of %zu frame%s that the bound cannot be told, and the "
               "frame time is too long; --timing sampled or --granularity pass avoids that",
               count, plural(count)) == 0;
}

bool frames_find_bounds(struct profile *profile, const struct gpu_activity *activity,
                        const uint32_t *tids)
{
    struct cpu_timeline *cpu = &profile->cpu;
    if (!cpu->is_calibrated && !measure_own_work(profile))
        return false;
    for (size_t i = 0; cpu->is_calibrated && i < cpu->frames.count; i++) {
        struct cpu_frame *frame = &cpu->frames.items[i];
        frame->gpu_busy = gpu_activity_between(activity, frame->start, frame->end);
    }
    add_waits(profile, activity, tids);
    add_layer_time(cpu);
    for (size_t i = 0; i < cpu->frames.count; i++)
        cpu->frames.items[i].bound = bound_of(&cpu->frames.items[i], cpu->has_calls && tids[i]);
    withdraw_display_verdicts(profile);
    return withdraw_cpu_verdicts(profile);
}
