/* SPDX-License-Identifier: MIT */
/* Names and places the work between two anchors that no call can claim as its own. */
#pragma once

#include "rewrite/script.h"
#include "rewrite/stream.h"

/* Fewer calls can have caused a clear or a paint than other work of the driver's. */
enum work_class {
    WORK_DRIVERS,
    WORK_CLEAR,
    WORK_PAINT,
    WORK_ANY, /* The program's own too. No step has this class. */
};

struct blame {
    const struct script_call *host; /* The call whose markers the work follows. */
    bool is_certain;                /* No other call can have caused it. */
    enum marker_event names[WORK_ANY];
};

static inline struct blame blame_call(const struct script_call *host, enum marker_event name)
{
    return (struct blame){host, true, {name, name, name}};
}

/* For the steps from `step` up to `until`, which the calls from `first` through `last` made. */
struct blame blame_drivers_work(const struct stream_step *step, const struct stream_step *until,
                                const struct script_call *first, const struct script_call *last);

/* For work that does not match the calls' counts of packets. */
struct blame blame_unexplained(const struct script_call *first, const struct script_call *last);

enum marker_event blame_name(const struct blame *blame, const struct stream_step *work);
