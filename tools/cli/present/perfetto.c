/* SPDX-License-Identifier: MIT */
/* The capture and each of its queues are processes of their own. The CPU's calls stand under the
 * program's real process and threads, on the clock of a system trace, so that the two line up. */
#include "present/perfetto.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "present/cells.h"
#include "present/counters.h"
#include "present/frame_spans.h"
#include "present/trace_events.h"
#include "reader/order.h"

/* Above Linux's PID_MAX_LIMIT, so that none is a real process. */
#define CAPTURE_PROCESS 5000000u
#define FIRST_QUEUE_PROCESS (CAPTURE_PROCESS + 1)

struct queue_tracks {
    struct track_group passes, work;
};

struct placed_region {
    struct track track;
    int64_t filled_until; /* by the slices inside it */
};

struct perfetto_export {
    struct trace_events out;
    const struct profile *profile;
    struct queue_tracks *queues;
    struct placed_region *regions;
    /* By submit number: the calls that still need an arrow to their work. */
    struct order submits;
};

#define ARROW_DRAWN UINT32_MAX

static struct queue_tracks *tracks_of(struct perfetto_export *writer, uint32_t queue)
{
    struct queue_tracks *tracks = &writer->queues[queue];
    if (!tracks->work.process) {
        const char *name = names_text(&writer->profile->names[DIMENSION_QUEUE], queue);
        uint32_t process = FIRST_QUEUE_PROCESS + queue;
        trace_events_name(&writer->out, "process", (struct track){.process = process},
                          name ? name : "GPU");
        tracks->passes = (struct track_group){.process = process, .name = "passes"};
        tracks->work = (struct track_group){.process = process, .name = "work"};
    }
    return tracks;
}

/* Leaves the slice's `args` open, and returns its track. */
static struct track begin_slice(struct perfetto_export *writer, const char *category,
                                const char *name, struct profile_region slice)
{
    const struct profile_region *parent =
        slice.parent == PROFILE_NONE ? NULL : &writer->profile->regions.items[slice.parent];
    struct track track;
    if (parent && parent->queue == slice.queue && slice.start >= parent->start &&
        slice.end <= parent->end && slice.start >= writer->regions[slice.parent].filled_until) {
        track = writer->regions[slice.parent].track;
        writer->regions[slice.parent].filled_until = slice.end;
    } else {
        track = trace_events_take_track(&writer->out, &tracks_of(writer, slice.queue)->work,
                                        slice.start, slice.end);
    }
    trace_events_begin_slice(&writer->out, track, category, name ? name : category, slice.start,
                             slice.end);
    return track;
}

static void write_region(struct perfetto_export *writer, uint32_t index)
{
    const struct profile_region *region = &writer->profile->regions.items[index];
    const char *name = names_text(&writer->profile->names[DIMENSION_LABEL], region->label);
    writer->regions[index].track = begin_slice(writer, "label", name, *region);
    fputs_unlocked("}}", writer->out.file);
}

static struct track track_of_call(const struct profile *profile, const struct cpu_call *call)
{
    return (struct track){.process = profile->context.pid ? profile->context.pid : CAPTURE_PROCESS,
                          .thread = profile->cpu.threads.items[call->thread].tid};
}

/* From a submit call to the first of its events. */
static void write_arrow(struct perfetto_export *writer, const struct profile_event *event,
                        struct track track)
{
    struct order_entry *submit =
        (struct order_entry *)order_find(&writer->submits, 0, event->submit);
    if (!submit || submit->index == ARROW_DRAWN)
        return;
    const struct cpu_call *call = &writer->profile->cpu.calls.items[submit->index];
    trace_events_arrow(&writer->out, track_of_call(writer->profile, call), call->start, track,
                       event->start + (event->end - event->start) / 2);
    submit->index = ARROW_DRAWN;
}

/* Members of a slice's `args`. `separator` goes before the first. */
static void write_counter_figures(struct perfetto_export *writer, const char *separator,
                                  struct counter_group group)
{
    if (group.sums.sampled_time == 0)
        return;
    fprintf(writer->out.file, "%s\"counters_rough\":%s", separator,
            counter_group_is_rough(writer->profile, &group) ? "true" : "false");
    for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++) {
        struct cell cell = cell_counter(writer->profile, &group.sums, counter, 1);
        if (counter_texts[counter].is_main && cell.type != CELL_NONE)
            fprintf(writer->out.file, ",\"%s\":%.*f", rgp_counter_infos[counter].key, cell.decimals,
                    cell.real);
    }
}

static void write_event(struct perfetto_export *writer, uint32_t index)
{
    const struct profile *profile = writer->profile;
    const struct profile_event *event = &profile->events.items[index];
    const char *text[DIMENSION_COUNT];
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        text[i] = names_text(&profile->names[i], event->name[i]);

    struct track track = begin_slice(writer, "event", text[DIMENSION_TYPE],
                                     (struct profile_region){.start = event->start,
                                                             .end = event->end,
                                                             .queue = event->name[DIMENSION_QUEUE],
                                                             .parent = event->region});
    fprintf(writer->out.file, "\"event\":%" PRIu32, event->number);
    if (text[DIMENSION_FRAME])
        fprintf(writer->out.file, ",\"frame\":%s", text[DIMENSION_FRAME]);
    trace_events_text(&writer->out, ",\"pipeline\":", text[DIMENSION_PIPELINE]);
    trace_events_text(&writer->out, ",\"pass\":", text[DIMENSION_PASS]);
    trace_events_text(&writer->out, ",\"label\":", text[DIMENSION_LABEL]);
    if (event->commands > 1) {
        fprintf(writer->out.file, ",\"commands\":%" PRIu32, event->commands);
        trace_events_duration(&writer->out, "time_us", event->time);
    }
    const struct analysis_work *work = profile_event_work(profile, index);
    if (work) {
        struct cell mix = cell_instruction_mix(work);
        fprintf(writer->out.file, ",\"waves\":%" PRIu64, work->waves);
        trace_events_text(&writer->out,
                          ",\"instruction_mix\":", mix.type == CELL_NONE ? NULL : mix.short_text);
        write_counter_figures(writer, ",", counter_group_of_event(profile, index));
    }
    fprintf(writer->out.file, "%s%s}}", event->inferred ? ",\"inferred\":true" : "",
            event->incomplete ? ",\"incomplete\":true" : "");
    write_arrow(writer, event, track);
}

/* A barrier waits while earlier work drains, so it seldom nests in a label. */
static void write_barrier(struct perfetto_export *writer, uint32_t index)
{
    const struct profile_barrier *barrier = &writer->profile->barriers.items[index];
    begin_slice(writer, "barrier", NULL,
                (struct profile_region){.start = barrier->start,
                                        .end = barrier->end,
                                        .queue = barrier->queue,
                                        .parent = PROFILE_NONE});
    fprintf(writer->out.file, "\"internal\":%s,\"layout_transitions\":%" PRIu32 "}}",
            barrier->internal ? "true" : "false", barrier->layout_transitions);
}

/* In order of start; at the same start a region comes before what it holds. */
static bool write_slices(struct perfetto_export *writer)
{
    const struct profile *profile = writer->profile;
    size_t first_event = profile->regions.count;
    size_t first_barrier = first_event + profile->events.count;
    struct order order = {0};
    bool done = true;
    for (size_t i = 0; done && i < profile->regions.count; i++)
        done = order_add(&order, 0, profile->regions.items[i].start, i);
    for (size_t i = 0; done && i < profile->events.count; i++) {
        if (profile->events.items[i].timed || profile->trace)
            done = order_add(&order, 0, profile->events.items[i].start, first_event + i);
    }
    for (size_t i = 0; done && i < profile->barriers.count; i++)
        done = order_add(&order, 0, profile->barriers.items[i].start, first_barrier + i);
    order_sort(&order);

    for (size_t i = 0; done && i < order.count && !ferror(writer->out.file); i++) {
        uint32_t index = order.items[i].index;
        if (index < first_event)
            write_region(writer, index);
        else if (index < first_barrier)
            write_event(writer, (uint32_t)(index - first_event));
        else
            write_barrier(writer, (uint32_t)(index - first_barrier));
    }
    free(order.items);
    return done;
}

static void write_passes(struct perfetto_export *writer)
{
    const struct profile *profile = writer->profile;
    for (size_t i = 0; i < profile->pass_runs.count; i++) {
        const struct profile_pass_run *run = &profile->pass_runs.items[i];
        struct track track = trace_events_take_track(
            &writer->out, &tracks_of(writer, run->queue)->passes, run->start, run->end);
        trace_events_begin_slice(&writer->out, track, "pass",
                                 names_text(&profile->names[DIMENSION_PASS], run->pass), run->start,
                                 run->end);
        write_counter_figures(writer, "", counter_group_between(profile, run->start, run->end));
        fputs_unlocked("}}", writer->out.file);
    }
}

static bool write_frames(struct perfetto_export *writer)
{
    const struct profile *profile = writer->profile;
    struct track_group tracks = {.process = CAPTURE_PROCESS, .name = "frames"};
    struct frame_span *spans = frame_spans_create(profile);
    struct order frames = {0};
    bool done = spans;
    for (uint32_t name = 1; done && name < names_end(&profile->names[DIMENSION_FRAME]); name++)
        done = !spans[name].is_known || order_add(&frames, 0, spans[name].start, name);
    order_sort(&frames);
    for (size_t i = 0; done && i < frames.count; i++) {
        uint32_t name = frames.items[i].index;
        const struct frame_span *span = &spans[name];
        const struct cpu_frame *frame = profile_cpu_frame(profile, name);
        struct cell title = cell_printf("frame %" PRIu64, profile_frame_number(profile, name));
        struct track track = trace_events_take_track(&writer->out, &tracks, span->start, span->end);
        trace_events_begin_slice(&writer->out, track, "frame", title.short_text, span->start,
                                 span->end);
        trace_events_text(&writer->out,
                          "\"bound\":", frame ? frame_bound_word(frame->bound) : NULL);
        fputs_unlocked("}}", writer->out.file);
    }
    track_group_finish(&tracks);
    free(frames.items);
    free(spans);
    return done;
}

static bool write_calls(struct perfetto_export *writer)
{
    const struct profile *profile = writer->profile;
    bool done = true;
    for (size_t i = 0; done && i < profile->cpu.calls.count; i++) {
        const struct cpu_call *call = &profile->cpu.calls.items[i];
        struct track track = track_of_call(profile, call);
        if (i == 0 && profile->context.pid)
            trace_events_name(&writer->out, "process", track, profile->context.program);
        if (i == 0 || call->thread != call[-1].thread)
            trace_events_name(&writer->out, "thread", track,
                              profile->cpu.threads.items[call->thread].name);
        trace_events_begin_slice(&writer->out, track, "call", cpu_call_word(call->kind),
                                 call->start, call->end);
        if (cpu_call_detail_word(call->kind))
            fprintf(writer->out.file, "\"%s\":%" PRIu64, cpu_call_detail_word(call->kind),
                    call->detail);
        fputs_unlocked("}}", writer->out.file);
        if (call->kind == CPU_CALL_SUBMIT && call->detail < PROFILE_NONE)
            done = order_add(&writer->submits, 0, (int64_t)call->detail, i);
    }
    order_sort(&writer->submits);
    return done;
}

static void write_occupancy(struct perfetto_export *writer, const struct analysis *trace)
{
    for (size_t i = 0; i < trace->engines.count; i++) {
        const struct analysis_engine *engine = &trace->engines.items[i];
        struct cell name = cell_printf("engine %" PRIu32, engine->index);
        float before = -1;
        /* With --frame, the bins begin before the span and end after it. */
        uint64_t first = (uint64_t)MAX(-writer->profile->gpu_start, 0) / MAX(trace->bin_cycles, 1);
        bool is_last = false;
        for (uint64_t bin = first; !is_last; bin++) {
            int64_t time = writer->profile->gpu_start +
                           (int64_t)MIN(bin * trace->bin_cycles, (uint64_t)PROFILE_MAX_TICKS);
            is_last = bin >= trace->bin_count || time >= writer->profile->span;
            float waves = is_last ? 0 : engine->occupancy[bin];
            if (waves == before)
                continue;
            before = waves;
            trace_events_counter(&writer->out, CAPTURE_PROCESS, name.short_text, "waves",
                                 MAX(time, 0), waves);
        }
    }
}

/* A track cannot have a hole, so it is 0 where a cache was not used, and after the last sample. */
static void write_counter_tracks(struct perfetto_export *writer)
{
    const struct profile *profile = writer->profile;
    struct counter_steps steps = counter_steps_of(profile);
    double before[RGP_COUNTER_COUNT];
    for (size_t step = 0; steps.count > 0 && step <= steps.count; step++) {
        struct counter_sums sums =
            step < steps.count ? counter_step_sums(&steps, step) : (struct counter_sums){0};
        for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++) {
            double value = cache_counters_value(&profile->counters, &sums, counter);
            if (rgp_counter_infos[counter].form == RGP_FORM_AMOUNT)
                value *= COUNTER_RATE_SCALE / profile_time(profile, (double)sums.time);
            value = isfinite(value) ? round(value * 100) / 100 : 0;
            if (profile->counters.has[counter] && (step == 0 || value != before[counter]))
                trace_events_counter(&writer->out, CAPTURE_PROCESS, counter_texts[counter].title,
                                     counter_rate_unit(counter), counter_step_start(&steps, step),
                                     value);
            before[counter] = value;
        }
    }
}

int perfetto_write(FILE *file, const struct profile *profile, struct error *error)
{
    uint32_t queue_count = names_end(&profile->names[DIMENSION_QUEUE]);
    struct perfetto_export writer = {
        .out = trace_events_begin(file, profile),
        .profile = profile,
        .queues = calloc(queue_count, sizeof(*writer.queues)),
        .regions = calloc(profile->regions.count + 1, sizeof(*writer.regions)),
    };
    char title[128];
    snprintf(title, sizeof(title), "%s%s", profile->source,
             profile->ticks_per_us == 0 ? " (1 ns stands for 1 cycle)" : "");
    trace_events_name(&writer.out, "process", (struct track){.process = CAPTURE_PROCESS}, title);
    bool done = writer.queues && writer.regions && write_frames(&writer) &&
                (!profile->cpu.is_calibrated || write_calls(&writer)) && write_slices(&writer);
    if (done)
        write_passes(&writer);
    if (profile->trace)
        write_occupancy(&writer, profile->trace);
    write_counter_tracks(&writer);
    done &= trace_events_end(&writer.out);

    for (uint32_t i = 0; writer.queues && i < queue_count; i++) {
        track_group_finish(&writer.queues[i].passes);
        track_group_finish(&writer.queues[i].work);
    }
    free(writer.queues);
    free(writer.regions);
    free(writer.submits.items);
    return done ? 0 : profile_out_of_memory(error);
}
