/* SPDX-License-Identifier: MIT */
#include "attribution.h"

struct host {
    const struct api_call *call;
    enum marker_event event;
    bool is_certain; /* No other call can have caused the work. */
    bool is_found;   /* Some call can have. */
};

static enum work_class class_of(const struct stream_step *work)
{
    if (work->effect == STREAM_CLEARS_COLOR || work->effect == STREAM_CLEARS_DEPTH_STENCIL)
        return WORK_CLEAR;
    return work->effect == STREAM_BLITS ? WORK_BLIT : WORK_DRIVERS;
}

static int label_depth_change(const struct api_call *call)
{
    if (call->role != CALL_ROLE_LABEL)
        return 0;
    return (call->label.kind == MARKER_LABEL_PUSH) - (call->label.kind == MARKER_LABEL_POP);
}

/* The name for work that either of two calls may have caused. */
static enum marker_event common_name(enum marker_event a, enum marker_event b)
{
    if (a == MARKER_EVENT_UNKNOWN || b == MARKER_EVENT_UNKNOWN)
        return MARKER_EVENT_UNKNOWN;
    return a == b ? a : MARKER_EVENT_INTERNAL;
}

static bool may_cause(const struct api_call *call, enum work_class kind)
{
    switch (kind) {
    case WORK_CLEAR:
        return call->may_clear;
    case WORK_BLIT:
        return call->may_blit;
    case WORK_ANY:
        return call->may_add_work || call->packets;
    default:
        return call->may_add_work;
    }
}

static enum marker_event name_under(const struct api_call *call, enum work_class kind)
{
    if (call->role == CALL_ROLE_PASS && kind == WORK_CLEAR)
        return MARKER_EVENT_PASS_COLOR_CLEAR;
    return call->role == CALL_ROLE_PASS && kind == WORK_BLIT ? MARKER_EVENT_PASS_RESOLVE
                                                             : call->event;
}

/* Chooses the call that the work is put with. If several may have caused it, the work gets their
 * name only if they share one, and goes where just the labels that enclose them all are open. A
 * barrier is chosen last, because work inside it would cut it off from the flush that follows. */
static struct host find_host(const struct api_call *first, const struct api_call *last,
                             enum work_class kind)
{
    struct host host = {.call = last, .event = MARKER_EVENT_INTERNAL, .is_certain = true},
                best = host;
    int depth = 0, best_depth = 0;

    for (const struct api_call *call = first; call <= last; call++) {
        bool is_suspect = may_cause(call, kind);
        if (!best.is_found && !is_suspect)
            continue;
        depth += label_depth_change(call);
        if (!best.is_found || depth < best_depth ||
            (depth == best_depth && is_suspect && call->role != CALL_ROLE_BARRIER)) {
            best.call = call;
            best_depth = depth;
        }
        if (!is_suspect)
            continue;
        enum marker_event event = name_under(call, kind);
        best.event = best.is_found ? common_name(best.event, event) : event;
        best.is_certain = !best.is_found;
        best.is_found = true;
        host = best;
    }
    return host;
}

/* Clears and blits are named after the calls that can cause them. If all the work is of one such
 * class, it is also put with those calls. */
struct attribution attribute_drivers_work(const struct stream_step *step,
                                          const struct stream_step *until,
                                          const struct api_call *first, const struct api_call *last)
{
    unsigned present = 0;
    for (; (step = stream_next_work(step, until)) < until; step++)
        present |= 1u << class_of(step);

    struct host best = find_host(first, last, WORK_DRIVERS);
    struct attribution attribution = attribute_to_call(NULL, best.event);
    for (enum work_class kind = WORK_CLEAR; kind < WORK_ANY; kind++) {
        if (!(present & 1u << kind))
            continue;
        struct host host = find_host(first, last, kind);
        if (!host.is_found)
            continue;
        attribution.names[kind] = host.event;
        if (present == 1u << kind)
            best = host;
    }
    attribution.host = best.call;
    attribution.is_certain = best.is_certain;
    return attribution;
}

struct attribution attribute_unexplained(const struct api_call *first, const struct api_call *last)
{
    struct attribution attribution =
        attribute_to_call(find_host(first, last, WORK_ANY).call, MARKER_EVENT_UNKNOWN);
    attribution.is_certain = false;
    return attribution;
}

enum marker_event attribution_name(const struct attribution *attribution,
                                   const struct stream_step *work)
{
    enum marker_event name = attribution->names[class_of(work)];
    return name == MARKER_EVENT_PASS_COLOR_CLEAR && work->effect == STREAM_CLEARS_DEPTH_STENCIL
               ? MARKER_EVENT_PASS_DEPTH_STENCIL_CLEAR
               : name;
}
