/* SPDX-License-Identifier: MIT */
/* Turns markers into events, labels and barriers. It reads them in the order in which the command
 * processor wrote them, and keeps track of each queue's bound pipelines and open labels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "builder.h"
#include "rgp/reader.h"

struct known_pipeline {
    uint64_t hash;
    uint32_t index;
    UT_hash_handle hh;
};

struct queue_state {
    uint32_t index; /* in the analysis; ANALYSIS_NONE before its first marker */
    uint32_t graphics_pipeline, compute_pipeline;
    uint32_t label;
    uint32_t open_barrier;
    uint32_t primary, command_buffer_depth;
    size_t event_count;
};

struct marker_interpreter {
    struct builder *builder;
    struct analysis *analysis;
    struct known_pipeline *pipelines;
    struct queue_state queues[SQTT_PIPE_COUNT];

    /* The marker being read. */
    const uint32_t *dwords;
    uint64_t time;
    uint32_t pipe;
    struct queue_state *queue;
};

/* Adds the pipeline if it is new. ANALYSIS_NONE when out of memory. */
static uint32_t pipeline_index(struct marker_interpreter *interpreter, uint64_t hash)
{
    struct known_pipeline *known;
    HASH_FIND(hh, interpreter->pipelines, &hash, sizeof(hash), known);
    if (known)
        return known->index;

    struct analysis_pipeline *pipeline = ARRAY_PUSH(&interpreter->analysis->pipelines);
    if (!pipeline)
        return ANALYSIS_NONE;
    *pipeline = (struct analysis_pipeline){.hash = hash};
    known = calloc(1, sizeof(*known));
    if (!known)
        return ANALYSIS_NONE;
    known->hash = hash;
    known->index = (uint32_t)interpreter->analysis->pipelines.count - 1;
    HASH_ADD(hh, interpreter->pipelines, hash, sizeof(hash), known);
    if (known->hh.tbl)
        return known->index;
    free(known);
    return ANALYSIS_NONE;
}

static bool bind_pipeline(struct marker_interpreter *interpreter)
{
    const uint32_t *dwords = interpreter->dwords;
    uint64_t hash = (uint64_t)dwords[2] << 32 | dwords[1];
    uint32_t *bound = dwords[0] & MARKER_BIND_IS_COMPUTE ? &interpreter->queue->compute_pipeline
                                                         : &interpreter->queue->graphics_pipeline;
    *bound = hash ? pipeline_index(interpreter, hash) : ANALYSIS_NONE;
    return !hash || *bound != ANALYSIS_NONE;
}

/* The driver's own work does not run the application's bound pipeline. */
static uint32_t pipeline_of_event(const struct queue_state *queue, uint32_t head)
{
    enum event_work work = event_work_of(head);
    if (work == EVENT_DOES_EITHER)
        return ANALYSIS_NONE;
    return work == EVENT_DRAWS ? queue->graphics_pipeline : queue->compute_pipeline;
}

static const char *name_of_event(uint32_t head)
{
    uint32_t type = marker_get(MARKER_EVENT_TYPE, head);
    if (type == MARKER_EVENT_DRAW && event_work_of(head) == EVENT_DISPATCHES)
        return "dispatch";
    const char *name = marker_event_name(type);
    return name ? name : "unknown";
}

/* The size of other events may count threads or rays. */
static bool has_workgroups(uint32_t head)
{
    uint32_t type = marker_get(MARKER_EVENT_TYPE, head);
    return head & MARKER_EVENT_HAS_SIZE &&
           (type == MARKER_EVENT_DISPATCH || type == MARKER_EVENT_DRAW);
}

static bool add_event(struct marker_interpreter *interpreter)
{
    struct analysis *analysis = interpreter->analysis;
    struct queue_state *queue = interpreter->queue;
    struct pipe *pipe = &interpreter->builder->reference->pipes[interpreter->pipe];
    pipe->shares.items[queue->event_count++].event = (uint32_t)analysis->events.count;

    struct analysis_event *event = ARRAY_PUSH(&analysis->events);
    if (!event)
        return false;
    uint32_t head = interpreter->dwords[0];
    *event = (struct analysis_event){
        .name = name_of_event(head),
        .api_type = marker_get(MARKER_EVENT_TYPE, head),
        .queue = queue->index,
        .pipeline = pipeline_of_event(queue, head),
        .bound_graphics_pipeline = queue->graphics_pipeline,
        .label = queue->label,
        .primary = queue->primary,
        .command_buffer_id = marker_get(MARKER_EVENT_COMMANDS_ID, interpreter->dwords[1]),
        .number = interpreter->dwords[2],
        .has_groups = has_workgroups(head),
        .issued = interpreter->time,
        .start = interpreter->time,
        .end = interpreter->time,
    };
    if (event->has_groups)
        memcpy(event->groups, interpreter->dwords + 3, sizeof(event->groups));
    if (event->pipeline != ANALYSIS_NONE)
        analysis->pipelines.items[event->pipeline].events++;
    return true;
}

static void pop_label(struct marker_interpreter *interpreter)
{
    if (interpreter->queue->label == ANALYSIS_NONE) {
        interpreter->builder->unmatched_pops++;
        return;
    }
    struct analysis_label *label = &interpreter->analysis->labels.items[interpreter->queue->label];
    label->unclosed = false;
    label->end = interpreter->time;
    interpreter->queue->label = label->parent;
}

static bool read_label(struct marker_interpreter *interpreter)
{
    struct analysis *analysis = interpreter->analysis;
    uint32_t kind = marker_get(MARKER_LABEL_KIND, interpreter->dwords[0]),
             parent = interpreter->queue->label;
    if (kind == MARKER_LABEL_POP)
        pop_label(interpreter);
    if (kind != MARKER_LABEL_PUSH && kind != MARKER_LABEL_INSERT)
        return true;

    struct analysis_label *label = ARRAY_PUSH(&analysis->labels);
    if (!label)
        return false;
    *label = (struct analysis_label){
        .text = strndup((const char *)(interpreter->dwords + 2), interpreter->dwords[1]),
        .parent = parent,
        .depth = parent == ANALYSIS_NONE ? 0 : analysis->labels.items[parent].depth + 1,
        .queue = interpreter->queue->index,
        .is_point = kind == MARKER_LABEL_INSERT,
        .unclosed = kind == MARKER_LABEL_PUSH,
        .start = interpreter->time,
        .end = interpreter->time,
    };
    if (kind == MARKER_LABEL_PUSH)
        interpreter->queue->label = (uint32_t)analysis->labels.count - 1;
    return label->text;
}

static bool start_barrier(struct marker_interpreter *interpreter)
{
    interpreter->queue->open_barrier = (uint32_t)interpreter->analysis->barriers.count;
    struct analysis_barrier *barrier = ARRAY_PUSH(&interpreter->analysis->barriers);
    if (!barrier)
        return false;
    *barrier = (struct analysis_barrier){
        .queue = interpreter->queue->index,
        .label = interpreter->queue->label,
        .internal = interpreter->dwords[1] & MARKER_BARRIER_IS_INTERNAL,
        .start = interpreter->time,
        .end = interpreter->time,
    };
    return true;
}

static void end_barrier(struct marker_interpreter *interpreter)
{
    if (interpreter->queue->open_barrier == ANALYSIS_NONE)
        return;
    struct analysis_barrier *barrier =
        &interpreter->analysis->barriers.items[interpreter->queue->open_barrier];
    barrier->end = interpreter->time;
    barrier->layout_transitions = marker_get(MARKER_BARRIER_TRANSITIONS, interpreter->dwords[1]);
    interpreter->queue->open_barrier = ANALYSIS_NONE;
}

/* A secondary command buffer's markers lie between those of its primary. */
static bool follow_command_buffer(struct marker_interpreter *interpreter)
{
    struct queue_state *queue = interpreter->queue;
    uint32_t id = marker_get(MARKER_ID, interpreter->dwords[0]);
    if (id == MARKER_COMMANDS_END && queue->command_buffer_depth > 0 &&
        --queue->command_buffer_depth == 0)
        queue->primary = ANALYSIS_NONE;
    if (id != MARKER_COMMANDS_START || queue->command_buffer_depth++ > 0)
        return true;
    queue->primary = (uint32_t)interpreter->analysis->command_buffers.count;
    struct analysis_command_buffer buffer = {
        .id = marker_get(MARKER_COMMANDS_ID, interpreter->dwords[0]),
        .start = interpreter->time,
    };
    return ARRAY_APPEND(&interpreter->analysis->command_buffers, buffer);
}

static bool add_queue(struct marker_interpreter *interpreter)
{
    interpreter->queue->index = (uint32_t)interpreter->analysis->queues.count;
    struct analysis_queue *queue = ARRAY_PUSH(&interpreter->analysis->queues);
    if (!queue)
        return false;
    if (interpreter->pipe == SQTT_PIPE_GRAPHICS)
        *queue = (struct analysis_queue){.name = "graphics"};
    else
        snprintf(queue->name, sizeof(queue->name), "compute%u", (uint8_t)(interpreter->pipe - 1));
    return true;
}

static bool read_marker(struct marker_interpreter *interpreter)
{
    if (interpreter->queue->index == ANALYSIS_NONE && !add_queue(interpreter))
        return false;
    switch (marker_get(MARKER_ID, interpreter->dwords[0])) {
    case MARKER_EVENT:
        return add_event(interpreter);
    case MARKER_BIND:
        return bind_pipeline(interpreter);
    case MARKER_LABEL:
        return read_label(interpreter);
    case MARKER_BARRIER_START:
        return start_barrier(interpreter);
    case MARKER_BARRIER_END:
        end_barrier(interpreter);
        return true;
    default: /* Bindings last no longer than their command buffer. Labels may. */
        interpreter->queue->graphics_pipeline = interpreter->queue->compute_pipeline =
            ANALYSIS_NONE;
        return follow_command_buffer(interpreter);
    }
}

/* The file may also hold pipelines that were never bound; they come after those that were. */
static bool name_pipelines(struct marker_interpreter *interpreter, const struct rgp_file *file)
{
    for (size_t i = 0; i < file->correlations.count; i++) {
        const struct rgp_correlation *correlation = &file->correlations.items[i];
        uint32_t index = pipeline_index(interpreter, correlation->api_hash);
        if (index == ANALYSIS_NONE)
            return false;
        char **name = &interpreter->analysis->pipelines.items[index].name;
        if (*name || !correlation->name[0])
            continue;
        *name = strdup(correlation->name);
        if (!*name)
            return false;
    }
    return true;
}

static void forget_pipelines(struct marker_interpreter *interpreter)
{
    struct known_pipeline *known = interpreter->pipelines;
    HASH_CLEAR(hh, interpreter->pipelines);
    while (known) {
        struct known_pipeline *next = known->hh.next;
        free(known);
        known = next;
    }
}

bool build_events(struct builder *builder)
{
    struct marker_interpreter interpreter = {.builder = builder, .analysis = builder->analysis};
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        interpreter.queues[i] = (struct queue_state){
            .index = ANALYSIS_NONE,
            .graphics_pipeline = ANALYSIS_NONE,
            .compute_pipeline = ANALYSIS_NONE,
            .label = ANALYSIS_NONE,
            .open_barrier = ANALYSIS_NONE,
            .primary = ANALYSIS_NONE,
        };

    bool ok = true;
    const struct engine *reference = builder->reference;
    for (size_t i = 0; ok && reference && i < reference->log.markers.count; i++) {
        const struct logged_marker *marker = &reference->log.markers.items[i];
        interpreter.dwords = marker_log_dwords(&reference->log, marker);
        interpreter.time = marker->time + reference->time_offset;
        interpreter.pipe = marker->pipe;
        interpreter.queue = &interpreter.queues[marker->pipe];
        ok = read_marker(&interpreter);
    }
    if (ok && builder->analysis->container)
        ok = name_pipelines(&interpreter, builder->analysis->container);
    forget_pipelines(&interpreter);
    return ok;
}
