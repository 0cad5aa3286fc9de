/* SPDX-License-Identifier: MIT */
#include "trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "csv/label.h"
#include "reader/order.h"
#include "rgp/reader.h"
#include "sqtt/marker.h"
#include "trace_queues.h"
#include "trace_shaders.h"

static int64_t ticks(const struct analysis *trace, uint64_t cycles)
{
    return (int64_t)MIN(cycles - MIN(cycles, trace->start), (uint64_t)PROFILE_MAX_TICKS);
}

static uint32_t add_name(struct profile *profile, enum dimension dimension, const char *text)
{
    return names_add(&profile->names[dimension], NAME_NONE, text, strlen(text));
}

static uint32_t queue_name(struct profile *profile, uint32_t queue)
{
    return add_name(profile, DIMENSION_QUEUE, profile->trace->queues.items[queue].name);
}

static uint32_t pipeline_name(struct profile *profile, uint32_t index)
{
    if (index == ANALYSIS_NONE)
        return NAME_NONE;
    const struct analysis_pipeline *pipeline = &profile->trace->pipelines.items[index];
    if (pipeline->name)
        return add_name(profile, DIMENSION_PIPELINE, pipeline->name);
    char hash[sizeof("0x") + 16];
    snprintf(hash, sizeof(hash), "0x%016" PRIx64, pipeline->hash);
    return add_name(profile, DIMENSION_PIPELINE, hash);
}

/* The profile has one region for each of the trace's labels, at the same index. */
static uint32_t label_name(const struct profile *profile, uint32_t label)
{
    return label == ANALYSIS_NONE ? NAME_NONE : profile->regions.items[label].label;
}

/* Spelled as in a timing file, so that its path differs from that of any other nesting. */
static uint32_t add_label(struct profile *profile, const struct analysis_label *label)
{
    char *text = malloc(label_encoded_length(label->text) + 1);
    if (!text)
        return NAME_FAILED;
    size_t length = (size_t)(label_encode(text, label->text) - text);
    uint32_t name = names_add(&profile->names[DIMENSION_LABEL], label_name(profile, label->parent),
                              text, length);
    free(text);
    return name;
}

static bool read_label(struct profile *profile, const struct analysis_label *label)
{
    struct profile_region region = {
        .start = ticks(profile->trace, label->start),
        .end = ticks(profile->trace, MAX(label->start, label->end)),
        .label = add_label(profile, label),
        .queue = queue_name(profile, label->queue),
        .parent = label->parent,
    };
    profile->regions.items[profile->regions.count++] = region;
    return region.label != NAME_FAILED && region.queue != NAME_FAILED;
}

static bool read_event(struct profile *profile, const struct analysis_event *source)
{
    struct profile_event event = {
        .start = ticks(profile->trace, source->start),
        .end = ticks(profile->trace, MAX(source->start, source->end)),
        .name[DIMENSION_PIPELINE] = pipeline_name(profile, source->pipeline),
        .name[DIMENSION_LABEL] = label_name(profile, source->label),
        .name[DIMENSION_TYPE] = add_name(profile, DIMENSION_TYPE, source->name),
        .name[DIMENSION_QUEUE] = queue_name(profile, source->queue),
        .region = source->label,
        .commands = 1,
        .number = (uint32_t)profile->events.count,
        .submit = PROFILE_NONE,
        .timed = source->work.waves > 0,
        .incomplete = source->incomplete,
        .inferred = source->inferred,
    };
    event.time = event.end - event.start;
    if (source->has_groups)
        event.name[DIMENSION_SIZE] =
            names_add_printf(&profile->names[DIMENSION_SIZE], "%" PRIu32 "x%" PRIu32 "x%" PRIu32,
                             source->groups[0], source->groups[1], source->groups[2]);
    profile->events.items[profile->events.count++] = event;
    return profile_names_exist(event.name);
}

static bool read_barrier(struct profile *profile, const struct analysis_barrier *source)
{
    struct profile_barrier barrier = {
        .start = ticks(profile->trace, source->start),
        .end = ticks(profile->trace, MAX(source->start, source->end)),
        .label = label_name(profile, source->label),
        .queue = queue_name(profile, source->queue),
        .layout_transitions = source->layout_transitions,
        .internal = source->internal,
    };
    profile->barriers.items[profile->barriers.count++] = barrier;
    return barrier.queue != NAME_FAILED;
}

/* The markers do not show passes, so the context file says which events each one holds. */
static bool find_renderpasses(struct profile *profile)
{
    const struct context_passes *context = &profile->context.passes;
    struct order runs = {0};
    bool done = true;
    for (size_t i = 0; done && i < context->runs.count; i++) {
        const struct context_pass_run *run = &context->runs.items[i];
        done = run->event_count == 0 || order_add(&runs, run->command_buffer, run->first_event, i);
    }
    order_sort(&runs);
    for (size_t i = 0; done && i < profile->events.count; i++) {
        const struct analysis_event *event = &profile->trace->events.items[i];
        const struct order_entry *entry =
            order_find_at_most(&runs, event->command_buffer_id, event->number);
        const struct context_pass_run *run = entry ? &context->runs.items[entry->index] : NULL;
        if (run && event->number - run->first_event < run->event_count)
            profile->events.items[i].renderpass = run->renderpass;
    }
    free(runs.items);
    return done;
}

/* The markers do not show a draw's size either. */
static bool find_draw_sizes(struct profile *profile)
{
    const struct context_passes *context = &profile->context.passes;
    struct order stretches = {0};
    bool done = true;
    for (size_t i = 0; done && i < context->draws.count; i++) {
        const struct context_draws *draws = &context->draws.items[i];
        done = order_add(&stretches, draws->command_buffer, draws->first_event, i);
    }
    order_sort(&stretches);
    for (size_t i = 0; done && i < profile->events.count; i++) {
        const struct analysis_event *event = &profile->trace->events.items[i];
        const struct order_entry *entry =
            order_find_at_most(&stretches, event->command_buffer_id, event->number);
        const struct context_draws *draws = entry ? &context->draws.items[entry->index] : NULL;
        if (!draws || event->number - draws->first_event >= draws->length)
            continue;
        uint64_t count =
            context->draw_counts.items[draws->first_count + event->number - draws->first_event];
        uint32_t *size = &profile->events.items[i].name[DIMENSION_SIZE];
        if (count > 0 && *size == NAME_NONE)
            *size = names_add_number(&profile->names[DIMENSION_SIZE], count);
        done = *size != NAME_FAILED;
    }
    free(stretches.items);
    return done;
}

static bool has_much_unnamed_work(const struct analysis *trace)
{
    uint64_t all = 0, unnamed = 0;
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct analysis_event *event = &trace->events.items[i];
        all += event->work.wave_cycles;
        if (event->api_type == MARKER_EVENT_INTERNAL && event->inferred)
            unnamed += event->work.wave_cycles;
    }
    return unnamed > all / 2;
}

static int add_notes(struct profile *profile, struct error *error)
{
    const struct analysis *trace = profile->trace;
    int result = 0;
    for (size_t i = 0; result == 0 && i < trace->defects.count; i++)
        result = notes_add(&profile->notes, error, "%s", trace->defects.items[i]);
    if (result == 0 && has_much_unnamed_work(trace))
        result = notes_add(&profile->notes, error,
                           "much of the work is \"%s\". RADV's own capture also calls "
                           "multi-draws so, which Zink uses; sqtt-capture's layer names them",
                           marker_event_name(MARKER_EVENT_INTERNAL));
    return result;
}

int profile_read_trace(struct profile *profile, struct error *error)
{
    const struct analysis *trace = profile->trace;
    profile->source = trace->container ? "thread trace" : "raw stream of one shader engine";
    /* A raw stream's figures stay in cycles, under the same keys, whether or not it tells its
     * clock. */
    profile->ticks_per_us = trace->container ? (double)trace->chip.shader_clock_hz / 1e6 : 0;
    profile->span = ticks(trace, trace->end);
    if (trace->container && trace->container->cut_off)
        profile->cut_off = "the program died during it";
    for (size_t i = 0; i < trace->engines.count; i++) {
        const struct analysis_engine *engine = &trace->engines.items[i];
        profile->damaged |= engine->truncated || engine->figures.packet_losses > 0;
    }

    bool done = ARRAY_RESERVE(&profile->regions, trace->labels.count) &&
                ARRAY_RESERVE(&profile->events, trace->events.count) &&
                ARRAY_RESERVE(&profile->barriers, trace->barriers.count);
    for (size_t i = 0; done && i < trace->labels.count; i++)
        done = read_label(profile, &trace->labels.items[i]);
    for (size_t i = 0; done && i < trace->events.count; i++)
        done = read_event(profile, &trace->events.items[i]);
    for (size_t i = 0; done && i < trace->barriers.count; i++)
        done = read_barrier(profile, &trace->barriers.items[i]);
    done = done && trace_find_frames(profile) && find_renderpasses(profile) &&
           find_draw_sizes(profile) && trace_name_shaders(profile);
    return done ? add_notes(profile, error) : profile_out_of_memory(error);
}
