/* SPDX-License-Identifier: MIT */
/* Which frames are hitches, and a sentence on the cause of each. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cpu_timeline.h"
#include "reader/order.h"
#include "util/duration.h"

/* Beside those that the recorder names, a hitch takes this much longer than the median frame. */
#define HITCH_FACTOR 2
#define HITCH_MIN_EXCESS_NS 4000000

/* One thread's calls of one kind, within one frame. */
struct call_total {
    int64_t time;
    uint64_t calls, details;
    uint32_t thread;
    enum cpu_call_kind kind;
};

struct frame_calls {
    struct call_total current, longest;
};

/* Over all frames of the file, so that --frame does not change what counts as a hitch. */
static bool find_median_ns(const struct context_cpu *records, int64_t *median)
{
    struct order order = {0};
    bool done = true;
    for (size_t i = 0; done && i < records->frames.count; i++)
        done = order_add(&order, 0,
                         records->frames.items[i].end_ns - records->frames.items[i].start_ns, i);
    order_sort(&order);
    *median = order.count ? order.items[(order.count - 1) / 2].key : 0;
    free(order.items);
    return done;
}

/* Finds each frame's longest total among the calls that work rather than wait. A frame that ended
 * while a call went on has not waited for it, so a call counts only in the frame in which it ends.
 */
static void total_calls(const struct cpu_timeline *cpu, struct frame_calls *frames)
{
    static const enum cpu_call_kind kinds[] = {CPU_CALL_CREATE_PIPELINE, CPU_CALL_ALLOCATE,
                                               CPU_CALL_SUBMIT, CPU_CALL_BIND_SPARSE};
    for (size_t kind = 0; kind < ARRAY_LENGTH(kinds); kind++) {
        for (size_t i = 0; i < cpu->calls.count; i++) {
            const struct cpu_call *call = &cpu->calls.items[i];
            if (call->kind != kinds[kind])
                continue;
            size_t at = frames_after(cpu, call->end - 1);
            if (at == cpu->frames.count || cpu->frames.items[at].start >= call->end)
                continue;
            struct call_total *total = &frames[at].current;
            if (total->thread != call->thread || total->kind != call->kind)
                *total = (struct call_total){.thread = call->thread, .kind = call->kind};
            int64_t start = MAX(call->start, cpu->frames.items[at].start);
            total->time += call->end - start;
            if (call->kind == CPU_CALL_SUBMIT)
                total->time -= cpu_timeline_held(cpu, start, call->end);
            total->calls++;
            total->details += call->detail;
            if (total->time >= frames[at].longest.time)
                frames[at].longest = *total;
        }
    }
}

PRINTF_LIKE(4, 5)
static bool add_cause(struct hitch *hitch, const struct profile *profile, int64_t ticks,
                      const char *format, ...)
{
    char *rest;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&rest, format, arguments);
    va_end(arguments);
    if (length < 0)
        return false;
    struct duration_text time = duration_text(profile_time(profile, (double)ticks));
    char *earlier = hitch->cause;
    if (asprintf(&hitch->cause, "%s%s%s %s", earlier ? earlier : "", earlier ? "; " : "", time.text,
                 rest) < 0)
        hitch->cause = NULL;
    free(earlier);
    free(rest);
    return hitch->cause != NULL;
}

static bool name_calls(struct hitch *hitch, const struct profile *profile,
                       const struct call_total *total)
{
    const char *thread = profile->cpu.threads.items[total->thread].name;
    uint64_t pipelines = MAX(total->details, total->calls);
    if (total->kind == CPU_CALL_CREATE_PIPELINE)
        return add_cause(hitch, profile, total->time,
                         "creating %" PRIu64 " pipeline%s on thread %s", pipelines,
                         plural(pipelines), thread);
    if (total->kind == CPU_CALL_ALLOCATE)
        return add_cause(
            hitch, profile, total->time, "allocating %.1f MiB in %" PRIu64 " call%s on thread %s",
            (double)total->details / (1024 * 1024), total->calls, plural(total->calls), thread);
    return add_cause(hitch, profile, total->time, "in %" PRIu64 " %s%s on thread %s", total->calls,
                     total->kind == CPU_CALL_SUBMIT ? "submit" : "sparse bind",
                     plural(total->calls), thread);
}

static int64_t time_within(const struct activity_piece *piece, const struct cpu_frame *frame)
{
    return MIN(piece->end, frame->end) - MAX(piece->start, frame->start);
}

/* With frames in flight, the work that the CPU waits for is of an earlier frame. */
static bool name_gpu_work(struct hitch *hitch, const struct profile *profile,
                          const struct gpu_activity *activity, const struct cpu_frame *frame)
{
    struct order pieces = {0};
    bool done = true;
    for (size_t i = gpu_activity_after(activity, frame->start);
         done && i < activity->count && activity->items[i].start < frame->end; i++)
        done = order_add(&pieces, activity->items[i].pass, (int64_t)activity->items[i].frame, i);
    order_sort(&pieces);

    const struct activity_piece *longest = NULL;
    int64_t most = 0, time = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        const struct order_entry *entry = &pieces.items[i];
        bool continues = i > 0 && entry[-1].group == entry->group && entry[-1].key == entry->key;
        time = (continues ? time : 0) + time_within(&activity->items[entry->index], frame);
        if (time > most) {
            most = time;
            longest = &activity->items[entry->index];
        }
    }
    free(pieces.items);
    if (!done || !longest)
        return done && add_cause(hitch, profile, frame->gpu_wait, "waiting for the GPU");

    const char *pass = names_text(&profile->names[DIMENSION_PASS], longest->pass);
    struct duration_text part = duration_text(profile_time(profile, (double)most));
    return add_cause(hitch, profile, frame->gpu_busy,
                     "of GPU work, %s of it for frame %" PRIu64 "%s%s", part.text, longest->frame,
                     pass ? " in " : "", pass ? pass : "");
}

/* Of several threads, any may be the cause: in Zink and DXVK the one that ends the frame only
 * passes on the work of the others. */
static bool name_cpu_time(struct hitch *hitch, const struct profile *profile, int64_t ticks)
{
    bool is_alone = profile->cpu.threads.count == 1;
    return add_cause(
        hitch, profile, ticks, "on %s%s, mostly outside the Vulkan calls that are recorded",
        is_alone ? "thread " : "the CPU", is_alone ? profile->cpu.threads.items[0].name : "");
}

/* A saturated GPU comes first: a thread that compiles in the background then holds nothing up. */
static bool name_cause(struct hitch *hitch, const struct profile *profile,
                       const struct gpu_activity *activity, const struct call_total *longest)
{
    const struct cpu_frame *frame = &profile->cpu.frames.items[hitch->frame];
    int64_t time = frame->own_time;
    int64_t on_cpu = time - frame->gpu_wait - frame->present_wait;
    if (frame->bound == FRAME_BOUND_GPU && frame->gpu_busy >= time / 2)
        return profile->cpu.is_calibrated
                   ? name_gpu_work(hitch, profile, activity, frame)
                   : add_cause(hitch, profile, frame->gpu_busy, "of GPU work");
    if (longest->calls > 0 &&
        longest->time >= (frame->bound == FRAME_BOUND_CPU ? on_cpu : time) / 2)
        return name_calls(hitch, profile, longest);

    switch (frame->bound) {
    case FRAME_BOUND_CPU:
        return name_cpu_time(hitch, profile, on_cpu) &&
               (longest->calls == 0 || longest->time < on_cpu / 10 ||
                name_calls(hitch, profile, longest));
    case FRAME_BOUND_GPU:
        return add_cause(hitch, profile, frame->gpu_wait, "waiting for the GPU");
    case FRAME_BOUND_PRESENT:
        return add_cause(hitch, profile, frame->present_wait,
                         "waiting while the GPU was idle, as for the display");
    default:
        return true;
    }
}

bool frames_find_hitches(struct profile *profile, const struct gpu_activity *activity)
{
    struct cpu_timeline *cpu = &profile->cpu;
    const struct context_cpu *records = &profile->context.cpu;
    struct frame_calls *calls = calloc(cpu->frames.count, sizeof(*calls));
    struct order recorded = {0};
    int64_t median_ns = 0;
    bool done = calls && find_median_ns(records, &median_ns);
    for (size_t i = 0; done && i < records->hitch_frames.count; i++)
        done = order_add(&recorded, 0, (int64_t)records->hitch_frames.items[i], i);
    order_sort(&recorded);
    if (done)
        total_calls(cpu, calls);

    double limit_us = (double)MAX(HITCH_FACTOR * median_ns, median_ns + HITCH_MIN_EXCESS_NS) / 1000;
    for (uint32_t i = 0; done && i < cpu->frames.count; i++) {
        const struct cpu_frame *frame = &cpu->frames.items[i];
        if (profile_time(profile, (double)frame->own_time) <= limit_us &&
            !order_find(&recorded, 0, (int64_t)profile_frame_number(profile, frame->name)))
            continue;
        done = ARRAY_APPEND(&cpu->hitches, (struct hitch){.frame = i}) &&
               name_cause(&cpu->hitches.items[cpu->hitches.count - 1], profile, activity,
                          &calls[i].longest);
    }
    free(recorded.items);
    free(calls);
    return done;
}
