/* SPDX-License-Identifier: MIT */
/* Attribution: which of a call list's calls each piece of work between two anchors belongs to.
 * docs/markers.md gives the rules. */
#include "rewrite/copier.h"

#include <stdlib.h>

#include "attribution.h"
#include "marking.h"

/* A primary command buffer, and the secondaries nested in it. Deeper ones count as unprobed. */
#define MAX_DEPTH 16

/* A call list whose command buffer is being copied. */
struct cursor {
    const struct call_list *call_list;
    const struct api_call *call, *end; /* The calls that have no markers yet. */
    uint32_t anchors_seen;
    struct marked_commands commands;
};

struct copier {
    struct copier_client client;
    struct marking marking;
    struct cursor cursors[MAX_DEPTH];
    uint32_t depth;
};

struct copier *copier_create(enum gfx_level level, const struct copier_client *client)
{
    struct copier *copier = calloc(1, sizeof(*copier));
    if (!copier)
        return NULL;
    copier->client = *client;
    copier->marking.writer = (struct ib_writer){.level = level, .client = &copier->client};
    return copier;
}

void copier_destroy(struct copier *copier)
{
    if (copier)
        free(copier->marking.tasks.items);
    free(copier);
}

struct copier_counts copier_counts(const struct copier *copier)
{
    return copier->marking.counts;
}

/* Makes an event of each piece of work before `until`, which is the driver's or unattributed. */
static void mark_each(struct marking *marking, const struct stream_step *until,
                      const struct attribution *attribution)
{
    for (const struct stream_step *work; (work = stream_next_work(marking->step, until)) < until;) {
        enum marker_event event = attribution_name(attribution, work);
        marking_copy_event(
            marking, work, work,
            &(struct event_name){event, .is_drivers = event != MARKER_EVENT_UNKNOWN});
    }
}

/* Work outside any call list gets a command buffer of its own, since RGP needs one. */
static void mark_unprobed(struct marking *marking, const struct stream_step *until)
{
    const struct stream_step *first = stream_next_work(marking->step, until);
    if (first == until)
        return;
    struct marked_commands commands;
    marking_copy_up_to(marking, first);
    marking_start_commands(marking, &commands, NULL, true);
    marking->implied_barrier = MARKER_BARRIER_UNKNOWN;
    const struct attribution nobody = attribute_to_call(NULL, MARKER_EVENT_UNKNOWN);
    mark_each(marking, until, &nobody);
    marking_end_commands(marking, NULL);
}

/* The first step of the work that is surely `call`'s, or NULL if the stream has no such work. */
static const struct stream_step *claim(const struct marking *marking, const struct api_call *call,
                                       const struct stream_step *anchor)
{
    const struct stream_step *step = anchor, *later = NULL;
    for (uint32_t missing = call->packets; missing;) {
        if (step == marking->step)
            return NULL;
        if ((--step)->kind != STREAM_WORK)
            continue;
        if (step->work.packets > missing || (later && later->work.shaders != step->work.shaders) ||
            (call->role == CALL_ROLE_LAUNCH && step->is_compute != call->is_compute))
            return NULL;
        later = step;
        missing -= step->work.packets;
    }
    return step;
}

/* Writes the markers that stand before a call's work. */
static inline void open_call(struct marking *marking, const struct api_call *call)
{
    marking_bracket(marking, call->api, false);
    if (call->role == CALL_ROLE_BARRIER)
        marking_start_barrier(marking, call->barrier);
    else if (call->role == CALL_ROLE_PASS)
        marking->implied_barrier = MARKER_BARRIER_RENDER_PASS;
    else if (call->role == CALL_ROLE_LABEL)
        ib_writer_label(&marking->writer, call->label.kind, call->label.text);
}

static inline void close_call(struct marking *marking, const struct api_call *call)
{
    marking_bracket(marking, call->api, true);
    if (call->role == CALL_ROLE_BIND)
        marking_bind(marking, call->is_compute, call->pipeline_hash);
}

static void mark_own_work(struct marking *marking, const struct api_call *call,
                          const struct stream_step *own, const struct stream_step *anchor)
{
    if (call->role != CALL_ROLE_LAUNCH) {
        const struct attribution attribution = attribute_to_call(call, call->event);
        mark_each(marking, anchor, &attribution);
        return;
    }
    const struct stream_step *last = anchor - 1;
    while (last->kind != STREAM_WORK)
        last--;
    const uint32_t *size = call->launch.size[0] ? call->launch.size : NULL;
    marking_copy_event(marking, own, last,
                       &(struct event_name){call->event, call->launch.pipeline, size});
}

static void mark_generated(struct marking *marking, const struct stream_step *until)
{
    for (const struct stream_step *step = marking->step; step < until; step++) {
        if (step->kind == STREAM_GENERATED)
            marking_copy_generated(marking, step);
    }
}

/* The last step of the draws from `step` on that have `packets` in all, or NULL if there is none.
 */
static inline const struct stream_step *count_off(const struct stream_step *step,
                                                  const struct stream_step *until, uint32_t packets)
{
    for (; step < until; step++) {
        if (step->kind != STREAM_WORK)
            continue;
        if (step->is_compute || step->work.packets > packets)
            return NULL;
        if (!(packets -= step->work.packets))
            return step;
    }
    return NULL;
}

/* Whether the work before `anchor` is exactly what the calls from `call` through `last` ask for. */
static bool run_adds_up(const struct marking *marking, const struct api_call *call,
                        const struct api_call *last, const struct stream_step *anchor)
{
    const struct stream_step *step = marking->step;
    for (; call <= last; call++) {
        for (uint32_t left = call->packets ? call->repeats + 1 : 0; left; left--, step++) {
            if (!(step = count_off(step, anchor, call->packets)))
                return false;
        }
    }
    return stream_next_work(step, anchor) == anchor;
}

static void mark_counted_draws(struct marking *marking, const struct api_call *call,
                               const struct stream_step *anchor)
{
    for (uint32_t left = call->repeats + 1; left; left--) {
        if (!(left -= marking_copy_draws(marking, call, left)))
            return;
        const struct stream_step *first = stream_next_work(marking->step, anchor);
        marking_bracket(marking, call->api, false);
        marking_copy_event(marking, first, count_off(first, anchor, call->packets),
                           &(struct event_name){call->event, call->launch.pipeline});
        marking_bracket(marking, call->api, true);
    }
}

static void mark_run(struct marking *marking, struct cursor *cursor, const struct api_call *last,
                     const struct stream_step *anchor)
{
    for (; cursor->call <= last; cursor->call++) {
        if (cursor->call->packets) {
            mark_counted_draws(marking, cursor->call, anchor);
        } else {
            open_call(marking, cursor->call);
            close_call(marking, cursor->call);
        }
    }
    marking_copy_up_to(marking, anchor);
}

/* Marks the calls through `last` and the work before `until`. If `last` is anchored, `until` is its
 * anchor. */
static void mark_calls(struct marking *marking, struct cursor *cursor, const struct api_call *last,
                       const struct stream_step *until)
{
    if (last->ends_run && run_adds_up(marking, cursor->call, last, until)) {
        mark_run(marking, cursor, last, until);
        return;
    }
    const struct stream_step *own = last->ends_run   ? NULL
                                    : last->anchored ? claim(marking, last, until)
                                                     : until;
    struct attribution attribution = {.host = last + 1};
    if (!own) {
        own = until;
        attribution = attribute_unexplained(cursor->call, last);
    } else if (stream_next_work(marking->step, own) < own) {
        attribution = attribute_drivers_work(marking->step, own, cursor->call, last);
    }

    for (const struct api_call *call = cursor->call; call <= last; call++) {
        bool hosts = call == attribution.host;
        bool encloses = hosts && (attribution.is_certain || call == last);
        open_call(marking, call);
        if (encloses) {
            marking->barrier_runs_work = call->role == CALL_ROLE_BARRIER;
            mark_each(marking, own, &attribution);
            marking->barrier_runs_work = false;
        }
        if (call == last) {
            if (own < until)
                mark_own_work(marking, call, own, until);
            if (call->role == CALL_ROLE_GENERATED)
                mark_generated(marking, until);
            /* An anchor makes the driver flush, and so does a secondary. */
            marking_copy_up_to(marking, until);
            marking_end_barrier(marking);
            marking->implied_barrier = MARKER_BARRIER_NONE;
        }
        close_call(marking, call);
        if (hosts && !encloses)
            mark_each(marking, own, &attribution);
    }
    cursor->call = last + 1;
}

/* The next anchored call, or else the next one to execute the call list `number`, or the end. */
static const struct api_call *next_stop(const struct cursor *cursor, uint32_t number)
{
    const struct api_call *call = cursor->call;
    while (call < cursor->end && !call->anchored &&
           !(number && call->role == CALL_ROLE_EXECUTE && call->secondary == number))
        call++;
    return call;
}

/* Ends the innermost cursor here. Calls after its last anchor get markers but no work; those
 * after an anchor that never came get none. */
static void end_cursor(struct copier *copier)
{
    struct cursor *cursor = &copier->cursors[--copier->depth];
    const struct api_call *stop = next_stop(cursor, 0);
    /* A run's labels would enclose work that they may not belong to. */
    if (stop < cursor->end && stop->ends_run)
        stop = cursor->call;
    for (; cursor->call < stop; cursor->call++) {
        open_call(&copier->marking, cursor->call);
        close_call(&copier->marking, cursor->call);
    }
    marking_end_commands(&copier->marking, copier->depth ? &cursor[-1].commands : NULL);
}

static bool awaits_no_anchor(const struct cursor *cursor)
{
    if (cursor->anchors_seen < cursor->call_list->anchor_count)
        return false;
    for (const struct api_call *call = cursor->call; call < cursor->end; call++) {
        if (call->role == CALL_ROLE_EXECUTE && call->secondary)
            return false;
    }
    return true;
}

static bool is_ib_boundary(const struct stream_step *step)
{
    return step->kind == STREAM_CHAIN || step->kind == STREAM_END;
}

/* Whether a call list that ends at an IB boundary ends at `step`. */
static bool is_last_ib_boundary(const struct call_list *call_list, const struct stream_step *step)
{
    if (step->kind != STREAM_CHAIN || !call_list->next_is_anchored)
        return is_ib_boundary(step);
    /* A stream ends with an IB boundary. */
    do
        step++;
    while (!is_ib_boundary(step) && step->kind != STREAM_ANCHOR);
    return step->kind == STREAM_ANCHOR;
}

/* Ends the cursors that reach no further than `step`, an anchor that was just read or an IB
 * boundary. */
static void end_finished_cursors(struct copier *copier, const struct stream_step *step)
{
    while (copier->depth) {
        struct cursor *cursor = &copier->cursors[copier->depth - 1];
        if (!awaits_no_anchor(cursor) || (cursor->call_list->ends_at_ib_boundary &&
                                          !is_last_ib_boundary(cursor->call_list, step)))
            return;
        if (cursor->call_list->ends_at_ib_boundary && cursor->call < cursor->end)
            mark_calls(&copier->marking, cursor, cursor->end - 1, step);
        end_cursor(copier);
    }
}

static void give_up_cursors(struct copier *copier, const struct stream_step *until)
{
    while (copier->depth)
        end_cursor(copier);
    mark_unprobed(&copier->marking, until);
}

/* A compute ring chains to generated commands, which chain back to the driver's own IB and so to
 * the call's anchor. The driver's work for that call comes before the chain. */
static void mark_up_to_generated(struct copier *copier, const struct stream_step *chain)
{
    if (!copier->depth)
        return;
    struct cursor *cursor = &copier->cursors[copier->depth - 1];
    const struct api_call *stop = next_stop(cursor, 0);
    if (stop == cursor->end || stop->role != CALL_ROLE_GENERATED)
        return;
    mark_calls(&copier->marking, cursor, stop, chain);
    /* No later call is in this copy. */
    cursor->end = cursor->call;
}

/* `anchor` is the first of `call_list`. False if the call list does not fit the stream. */
static bool start_cursor(struct copier *copier, const struct call_list *call_list,
                         const struct stream_step *anchor)
{
    struct marking *marking = &copier->marking;
    struct cursor cursor = {call_list, call_list->calls, call_list->calls + call_list->call_count};
    const struct api_call *first = next_stop(&cursor, 0);
    const struct stream_step *start = first < cursor.end ? claim(marking, first, anchor) : NULL;
    if (!start || copier->depth == MAX_DEPTH)
        return false;
    while (call_list->starts_at_ib_boundary && start > marking->step && !is_ib_boundary(start - 1))
        start--;

    for (; copier->depth; end_cursor(copier)) {
        struct cursor *outer = &copier->cursors[copier->depth - 1];
        const struct api_call *execute = next_stop(outer, call_list->number);
        if (execute < outer->end && !execute->anchored) {
            mark_calls(marking, outer, execute, start);
            break;
        }
    }
    if (!copier->depth)
        mark_unprobed(marking, start);
    marking_copy_up_to(marking, start);

    struct cursor *inner = &copier->cursors[copier->depth++];
    *inner = cursor;
    marking_start_commands(marking, &inner->commands, call_list, copier->depth == 1);
    return true;
}

/* Makes the cursor that waits for this anchor the innermost. */
static bool resume_cursor(struct copier *copier, uint32_t value)
{
    for (uint32_t depth = copier->depth; depth; depth--) {
        const struct cursor *cursor = &copier->cursors[depth - 1];
        if (cursor->anchors_seen < cursor->call_list->anchor_count &&
            value == anchor_value(cursor->call_list->number, cursor->anchors_seen)) {
            while (copier->depth > depth)
                end_cursor(copier);
            return true;
        }
    }
    return false;
}

static void mark_anchor(struct copier *copier, const struct stream_step *anchor)
{
    if (!resume_cursor(copier, anchor->anchor)) {
        uint32_t number = anchor->anchor >> ANCHOR_INDEX_BITS;
        const struct call_list *call_list =
            number && !(anchor->anchor & ANCHOR_INDEX_MASK)
                ? copier->client.find_call_list(copier->client.user, number)
                : NULL;
        if (!call_list || !start_cursor(copier, call_list, anchor))
            return;
    }
    struct cursor *cursor = &copier->cursors[copier->depth - 1];
    mark_calls(&copier->marking, cursor, next_stop(cursor, 0), anchor);
    marking_copy_step(&copier->marking);
    cursor->anchors_seen++;
    end_finished_cursors(copier, anchor);
}

static bool is_task(const struct stream *stream, const struct stream_step *step)
{
    if (step->kind != STREAM_WORK)
        return false;
    uint32_t opcode = pm4_opcode_of(stream->dwords.items[step->work.first]);
    return opcode == PM4_DISPATCH_TASK_DIRECT || opcode == PM4_DISPATCH_TASK_INDIRECT_MULTI;
}

/* Each task packet of a follower pairs with one of the leader's, in order. Gives the last step. */
static const struct stream_step *mark_task(struct copier *copier, const struct stream_step *first,
                                           const struct task_event *task)
{
    const struct stream *stream = copier->marking.stream;
    const struct stream_step *last = first;
    /* A stream ends with a step that is not work. */
    for (uint32_t packets = first->work.packets;
         packets < task->packets && is_task(stream, last + 1);)
        packets += (++last)->work.packets;
    give_up_cursors(copier, first);
    marking_copy_task(&copier->marking, first, last, task);
    return last;
}

enum stream_result copier_copy(struct copier *copier, const struct stream *stream,
                               enum pm4_ring ring, bool follows, struct copier_ib *ibs)
{
    struct marking *marking = &copier->marking;
    struct copier_counts counts = marking->counts;
    if (!follows)
        marking->tasks.count = 0;
    size_t tasks_done = 0, task_count = marking->tasks.count;
    const size_t step_count = stream->steps.count;
    marking_begin(marking, stream, ring, ibs);

    for (size_t i = 0; i < step_count; i++) {
        const struct stream_step *step = &stream->steps.items[i];
        if (step->kind == STREAM_WORK) {
            if (tasks_done < task_count && is_task(stream, step)) {
                struct task_event task = marking->tasks.items[tasks_done++];
                i += (size_t)(mark_task(copier, step, &task) - step);
            }
            continue;
        }
        if (step->kind == STREAM_ANCHOR)
            mark_anchor(copier, step);
        else if (is_ib_boundary(step))
            end_finished_cursors(copier, step);
        if (step->kind == STREAM_END && step->offset != step->end)
            mark_up_to_generated(copier, step);
        if (step->loses_track || i + 1 == step_count) {
            give_up_cursors(copier, step);
            marking_copy_up_to(marking, step);
            marking_copy_step(marking);
        }
    }
    if (marking->writer.result != STREAM_OK)
        marking->counts = counts;
    return marking->writer.result;
}
