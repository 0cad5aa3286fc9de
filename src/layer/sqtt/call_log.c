/* SPDX-License-Identifier: MIT */
#include "call_log.h"

#include <stdlib.h>

#include "core/recording.h"
#include "state.h"

struct logged_call {
    const struct recording *recording;
    const struct command *command; /* NULL at the start and end of a command buffer */
    uint32_t command_buffer, first_event, event_count;
    uint32_t own_count; /* see struct marked_call */
    bool starts_primary;
};

static bool keep_recording(struct call_log *log, struct recording *recording)
{
    if (log->recordings.count > 0 && log->recordings.items[log->recordings.count - 1] == recording)
        return true;
    return ARRAY_APPEND(&log->recordings, recording_ref(recording));
}

void call_log_add(struct call_log *log, const struct marked_call *marked)
{
    const struct call_list *list = marked->call_list;
    struct recording *recording = list->owner;
    if (!(list->queue_flags & VK_QUEUE_GRAPHICS_BIT) || log->ran_out_of_memory)
        return;
    /* Work that may be another call's is given to no pass. */
    uint32_t doubtful = marked->is_certain ? 0 : marked->event_count - marked->own_count;
    const struct logged_call call = {
        .recording = recording,
        .command = marked->call->source,
        .command_buffer = marked->commands_id,
        .first_event = marked->first_event + doubtful,
        .event_count = marked->event_count - doubtful,
        .own_count = marked->own_count,
        .starts_primary = marked->call == list->calls && !recording->is_secondary,
    };
    if (log->calls.count == log->calls.capacity)
        WARM_MEMORY_ADOPT(&sqtt_device_of(recording->device)->warm_memory, WARM_CALL_LOG,
                          &log->calls);
    log->ran_out_of_memory = !keep_recording(log, recording) || !ARRAY_APPEND(&log->calls, call);
}

static void flush_events(struct pass_walk *walk)
{
    if (walk->run.event_count > 0)
        pass_records_add_run(&walk->records, &walk->run);
    walk->run.event_count = 0;
}

static void end_pass(struct pass_walk *walk)
{
    flush_events(walk);
    walk->run = (struct pass_run){0};
}

static void begin_pass(struct pass_walk *walk, const struct pass_description *description)
{
    end_pass(walk);
    walk->run.pass = pass_records_add(&walk->records, description, &walk->labels);
    walk->run.renderpass = ++walk->pass_count;
}

static void add_events(struct pass_walk *walk, const struct logged_call *call)
{
    struct pass_run *run = &walk->run;
    if (!run->renderpass || call->event_count == 0)
        return;
    if (run->command_buffer != call->command_buffer ||
        run->first_event + run->event_count != call->first_event) {
        flush_events(walk);
        run->command_buffer = call->command_buffer;
        run->first_event = call->first_event;
    }
    run->event_count += call->event_count;
}

/* The clears at a pass's beginning and the resolves at its end count as the pass's. */
static void follow_call(struct pass_walk *walk, const struct logged_call *call)
{
    const struct command *command = call->command;
    enum command_kind kind = command ? command->kind : COMMAND_KIND_OTHER;
    if (call->starts_primary) {
        label_stack_shed(&walk->labels);
        /* The copier leaves out the calls after an anchor that it cannot find. */
        if (!walk->is_suspended)
            end_pass(walk);
    }

    if (kind == COMMAND_KIND_LABEL_BEGIN) {
        label_stack_push(&walk->labels, recording_label(call->recording, command));
    } else if (kind == COMMAND_KIND_LABEL_END) {
        label_stack_pop(&walk->labels);
    } else if (kind == COMMAND_KIND_PASS_BEGIN) {
        if (!command->pass.resumes || !walk->run.renderpass)
            begin_pass(walk, recording_pass(call->recording, command));
        walk->is_suspended = false;
    } else if (kind == COMMAND_KIND_DRAW && !walk->run.renderpass) {
        begin_pass(walk, NULL); /* It began in commands that were not logged. */
    }

    add_events(walk, call);
    if (kind == COMMAND_KIND_PASS_END && !(walk->is_suspended = command->pass.suspends))
        end_pass(walk);
}

static void follow_new_calls(struct pass_walk *walk, const struct call_log *log)
{
    for (; walk->followed_calls < log->calls.count; walk->followed_calls++)
        follow_call(walk, &log->calls.items[walk->followed_calls]);
}

static void finish_walk(struct pass_walk *walk)
{
    pass_records_finish(&walk->records);
    label_stack_finish(&walk->labels);
}

void call_log_write_new_passes(struct call_log *log, struct context_writer *context)
{
    log->early_walk.records.context = context;
    follow_new_calls(&log->early_walk, log);
}

static void write_passes(const struct call_log *log, struct context_writer *context)
{
    struct pass_walk walk = {.records.context = context};
    follow_new_calls(&walk, log);
    end_pass(&walk);
    finish_walk(&walk);
}

static void end_draws(struct context_writer *context)
{
    context_end_array(context);
    context_end_record(context);
}

/* One record for each stretch of draws whose events are consecutive. */
static void write_draws(const struct call_log *log, struct context_writer *context)
{
    const struct logged_call *last = NULL;
    for (size_t i = 0; i < log->calls.count; i++) {
        const struct logged_call *call = &log->calls.items[i];
        if (call->own_count == 0 || call->command->kind != COMMAND_KIND_DRAW)
            continue;
        uint32_t first_event = call->first_event + call->event_count - call->own_count;
        if (!last || last->command_buffer != call->command_buffer ||
            last->first_event + last->event_count != first_event) {
            if (last)
                end_draws(context);
            context_begin_record(context, "draws");
            context_uint(context, "command_buffer", call->command_buffer);
            context_uint(context, "first_event", first_event);
            context_begin_array(context, "counts");
        }
        for (uint32_t draw = 0; draw < call->own_count; draw++)
            context_uint(context, NULL, command_draw_count(&call->command[draw]));
        last = call;
    }
    if (last)
        end_draws(context);
}

void call_log_write(const struct call_log *log, struct context_writer *context)
{
    write_passes(log, context);
    write_draws(log, context);
}

void call_log_finish(struct call_log *log)
{
    finish_walk(&log->early_walk);
    for (size_t i = 0; i < log->recordings.count; i++)
        recording_unref(log->recordings.items[i]);
    free(log->recordings.items);
    free(log->calls.items);
}
