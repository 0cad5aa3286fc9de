/* SPDX-License-Identifier: MIT */
/* Matches the work between two anchors with the calls of a call list, and has the markers of each
 * call written around its work. docs/markers.md gives the rules. */
#include "rewrite/copier.h"

#include <stdlib.h>

#include "attribution.h"
#include "marking.h"

/* A primary command buffer, and the secondaries nested in it. Deeper ones count as unprobed. */
#define MAX_DEPTH 16

/* A call list whose command buffer the copy is inside. They nest as secondaries do. */
struct open_list {
    const struct call_list *call_list;
    const struct api_call *call, *end; /* The calls that have no markers yet. */
    uint32_t anchors_seen;
    struct marked_commands commands;
    uint32_t noted_events; /* Those that the client has been told of. */
};

struct copier {
    struct copier_client client;
    struct marking marking;
    struct open_list lists[MAX_DEPTH];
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

void copier_restore_counts(struct copier *copier, struct copier_counts counts)
{
    copier->marking.counts = counts;
}

/* Makes an event of each piece of work before `until`, which is the driver's or unattributed. */
static void mark_each(struct marking *marking, const struct stream_step *until,
                      const struct attribution *attribution)
{
    for (const struct stream_step *work; (work = stream_next_work(marking->step, until)) < until;) {
        enum marker_event event = attribution_name(attribution, work);
        marking_copy_event(
            marking, work, work,
            &(struct event_name){.event = event, .is_drivers = event != MARKER_EVENT_UNKNOWN});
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

/* Counts `call`'s packets back from its anchor, and returns the step of the first. NULL if the work
 * there cannot be that call's. */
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

/* Gives `call` the events that were marked since the call before it. */
static inline void note_call(const struct marking *marking, struct open_list *list,
                             const struct api_call *call, uint32_t own_count, bool is_certain)
{
    const struct copier_client *client = marking->writer.client;
    if (!client->note_call)
        return;
    client->note_call(client->user,
                      &(struct marked_call){
                          .call_list = list->call_list,
                          .call = call,
                          .commands_id = list->commands.id,
                          .first_event = list->noted_events,
                          .event_count = list->commands.next_event - list->noted_events,
                          .own_count = own_count,
                          .is_certain = is_certain,
                      });
    list->noted_events = list->commands.next_event;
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
                       &(struct event_name){
                           .event = call->event, .pipeline = call->launch.pipeline, .size = size});
}

static void mark_generated(struct marking *marking, const struct stream_step *until)
{
    for (const struct stream_step *step = marking->step; step < until; step++) {
        if (step->kind == STREAM_GENERATED)
            marking_copy_generated(marking, step);
    }
}

/* Counts `packets` draw packets on from `step`, and returns the step of the last. NULL if the steps
 * do not add up to exactly that. */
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
static bool series_adds_up(const struct marking *marking, const struct api_call *call,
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
        marking_copy_event(
            marking, first, count_off(first, anchor, call->packets),
            &(struct event_name){.event = call->event, .pipeline = call->launch.pipeline});
        marking_bracket(marking, call->api, true);
    }
}

static void mark_series(struct marking *marking, struct open_list *list,
                        const struct api_call *last, const struct stream_step *anchor)
{
    for (; list->call <= last; list->call++) {
        if (list->call->packets) {
            mark_counted_draws(marking, list->call, anchor);
        } else {
            open_call(marking, list->call);
            close_call(marking, list->call);
        }
        note_call(marking, list, list->call, list->call->packets ? list->call->repeats + 1 : 0,
                  true);
    }
    marking_copy_up_to(marking, anchor);
}

/* Marks the calls through `last` and the work before `until`. If `last` is anchored, `until` is its
 * anchor. */
static void mark_calls(struct marking *marking, struct open_list *list, const struct api_call *last,
                       const struct stream_step *until)
{
    if (last->ends_series && series_adds_up(marking, list->call, last, until)) {
        mark_series(marking, list, last, until);
        return;
    }
    const struct stream_step *own = last->ends_series ? NULL
                                    : last->anchored  ? claim(marking, last, until)
                                                      : until;
    struct attribution attribution = {.host = last + 1};
    if (!own) {
        own = until;
        attribution = attribute_unexplained(list->call, last);
    } else if (stream_next_work(marking->step, own) < own) {
        attribution = attribute_drivers_work(marking->step, own, list->call, last);
    }

    for (const struct api_call *call = list->call; call <= last; call++) {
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
        note_call(marking, list, call,
                  call == last && own < until && call->role == CALL_ROLE_LAUNCH,
                  !hosts || attribution.is_certain);
    }
    list->call = last + 1;
}

/* The next call that is anchored or that executes the secondary `number`; or the end. */
static const struct api_call *next_stop(const struct open_list *list, uint32_t number)
{
    const struct api_call *call = list->call;
    while (call < list->end && !call->anchored &&
           !(number && call->role == CALL_ROLE_EXECUTE && call->secondary == number))
        call++;
    return call;
}

/* Ends the innermost command buffer here. The calls after its last anchor still get their markers,
 * around no work. If an anchor is missing from the stream, the calls from there on get none. */
static void close_list(struct copier *copier)
{
    struct open_list *list = &copier->lists[--copier->depth];
    const struct api_call *stop = next_stop(list, 0);
    /* If that anchor ends a series, its labels are left out too: which draws they enclose is not
     * known. */
    if (stop < list->end && stop->ends_series)
        stop = list->call;
    for (; list->call < stop; list->call++) {
        open_call(&copier->marking, list->call);
        close_call(&copier->marking, list->call);
        note_call(&copier->marking, list, list->call, 0, true);
    }
    marking_end_commands(&copier->marking, copier->depth ? &list[-1].commands : NULL);
}

static bool awaits_no_anchor(const struct open_list *list)
{
    if (list->anchors_seen < list->call_list->anchor_count)
        return false;
    for (const struct api_call *call = list->call; call < list->end; call++) {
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
    /* The loop ends, since the last step of a stream is an IB boundary. */
    do
        step++;
    while (!is_ib_boundary(step) && step->kind != STREAM_ANCHOR);
    return step->kind == STREAM_ANCHOR;
}

/* Closes the command buffers that end at `step`, which is an anchor that was just copied or an IB
 * boundary. */
static void close_finished_lists(struct copier *copier, const struct stream_step *step)
{
    while (copier->depth) {
        struct open_list *list = &copier->lists[copier->depth - 1];
        if (!awaits_no_anchor(list) ||
            (list->call_list->ends_at_ib_boundary && !is_last_ib_boundary(list->call_list, step)))
            return;
        if (list->call_list->ends_at_ib_boundary && list->call < list->end)
            mark_calls(&copier->marking, list, list->end - 1, step);
        close_list(copier);
    }
}

static void close_all_lists(struct copier *copier, const struct stream_step *until)
{
    while (copier->depth)
        close_list(copier);
    mark_unprobed(&copier->marking, until);
}

/* A compute ring chains to device-generated commands, and those chain back into the driver's own
 * IB, not into our copy. So the call's anchor is never seen, and the copy ends here. The work
 * before the chain is what the driver does to prepare that call. */
static void mark_up_to_generated(struct copier *copier, const struct stream_step *chain)
{
    if (!copier->depth)
        return;
    struct open_list *list = &copier->lists[copier->depth - 1];
    const struct api_call *stop = next_stop(list, 0);
    if (stop == list->end || stop->role != CALL_ROLE_GENERATED)
        return;
    mark_calls(&copier->marking, list, stop, chain);
    /* No later call is in this copy. */
    list->end = list->call;
}

/* Starts a command buffer at the work that precedes `anchor`, its first. Open lists that do not
 * execute it are closed. False if its calls do not match that work. */
static bool open_list(struct copier *copier, const struct call_list *call_list,
                      const struct stream_step *anchor)
{
    struct marking *marking = &copier->marking;
    struct open_list list = {
        .call_list = call_list,
        .call = call_list->calls,
        .end = call_list->calls + call_list->call_count,
    };
    const struct api_call *first = next_stop(&list, 0);
    const struct stream_step *start = first < list.end ? claim(marking, first, anchor) : NULL;
    if (!start || copier->depth == MAX_DEPTH)
        return false;
    while (call_list->starts_at_ib_boundary && start > marking->step && !is_ib_boundary(start - 1))
        start--;

    for (; copier->depth; close_list(copier)) {
        struct open_list *outer = &copier->lists[copier->depth - 1];
        const struct api_call *execute = next_stop(outer, call_list->number);
        if (execute < outer->end && !execute->anchored) {
            mark_calls(marking, outer, execute, start);
            break;
        }
    }
    if (!copier->depth)
        mark_unprobed(marking, start);
    marking_copy_up_to(marking, start);

    struct open_list *inner = &copier->lists[copier->depth++];
    *inner = list;
    marking_start_commands(marking, &inner->commands, call_list, copier->depth == 1);
    return true;
}

/* Finds the open list whose next anchor has this value, and closes those inside it. False if there
 * is none. */
static bool resume_list(struct copier *copier, uint32_t value)
{
    for (uint32_t depth = copier->depth; depth; depth--) {
        const struct open_list *list = &copier->lists[depth - 1];
        if (list->anchors_seen < list->call_list->anchor_count &&
            value == anchor_value(list->call_list->number, list->anchors_seen)) {
            while (copier->depth > depth)
                close_list(copier);
            return true;
        }
    }
    return false;
}

static void mark_anchor(struct copier *copier, const struct stream_step *anchor)
{
    if (!resume_list(copier, anchor->anchor)) {
        uint32_t number = anchor->anchor >> ANCHOR_INDEX_BITS;
        const struct call_list *call_list =
            number && !(anchor->anchor & ANCHOR_INDEX_MASK)
                ? copier->client.find_call_list(copier->client.user, number)
                : NULL;
        if (!call_list || !open_list(copier, call_list, anchor))
            return;
    }
    struct open_list *list = &copier->lists[copier->depth - 1];
    mark_calls(&copier->marking, list, next_stop(list, 0), anchor);
    marking_copy_step(&copier->marking);
    list->anchors_seen++;
    close_finished_lists(copier, anchor);
}

static bool is_task(const struct stream *stream, const struct stream_step *step)
{
    if (step->kind != STREAM_WORK)
        return false;
    uint32_t opcode = pm4_opcode_of(stream->dwords.items[step->work.first]);
    return opcode == PM4_DISPATCH_TASK_DIRECT || opcode == PM4_DISPATCH_TASK_INDIRECT_MULTI;
}

/* Marks the task packets on a follower's ring that belong to one event of the leader's. Both rings
 * have their packets in the same order. Returns the last step that it marked. */
static const struct stream_step *mark_task(struct copier *copier, const struct stream_step *first,
                                           const struct task_event *task)
{
    const struct stream *stream = copier->marking.stream;
    const struct stream_step *last = first;
    /* A stream ends with a step that is not work. */
    for (uint32_t packets = first->work.packets;
         packets < task->packets && is_task(stream, last + 1);)
        packets += (++last)->work.packets;
    close_all_lists(copier, first);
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
            close_finished_lists(copier, step);
        if (step->kind == STREAM_END && step->offset != step->end)
            mark_up_to_generated(copier, step);
        if (step->loses_track || i + 1 == step_count) {
            close_all_lists(copier, step);
            marking_copy_up_to(marking, step);
            marking_copy_step(marking);
        }
    }
    if (marking->writer.result != STREAM_OK)
        marking->counts = counts;
    return marking->writer.result;
}
