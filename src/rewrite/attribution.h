/* SPDX-License-Identifier: MIT */
/* Names and places the work between two anchors that no call can claim as its own. */
#pragma once

#include "rewrite/call_list.h"
#include "rewrite/stream.h"

/* Fewer calls can have caused a clear or a blit than other work of the driver's. */
enum work_class {
    WORK_DRIVERS,
    WORK_CLEAR,
    WORK_BLIT,
    WORK_ANY, /* The program's own too. No step has this class. */
};

struct attribution {
    const struct api_call *host; /* The call whose markers the work follows. */
    bool is_certain;             /* No other call can have caused it. */
    enum marker_event names[WORK_ANY];
};

static inline struct attribution attribute_to_call(const struct api_call *host,
                                                   enum marker_event name)
{
    return (struct attribution){host, true, {name, name, name}};
}

/* For the steps from `step` up to `until`, which the calls from `first` through `last` made. */
struct attribution attribute_drivers_work(const struct stream_step *step,
                                          const struct stream_step *until,
                                          const struct api_call *first,
                                          const struct api_call *last);

/* For work that does not match the calls' counts of packets. */
struct attribution attribute_unexplained(const struct api_call *first, const struct api_call *last);

enum marker_event attribution_name(const struct attribution *attribution,
                                   const struct stream_step *work);
