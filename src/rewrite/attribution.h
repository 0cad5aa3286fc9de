/* SPDX-License-Identifier: MIT */
/* Between two anchors there may be work that is no call's own draw or dispatch, such as the
 * driver's clears. This chooses its event's name, and the call after whose markers it goes. */
#pragma once

#include "rewrite/call_list.h"
#include "rewrite/stream.h"

/* What the work looks like. Only some calls can cause a clear or a blit, so these classes narrow
 * the search. */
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
    return (struct attribution){.host = host, .is_certain = true, .names = {name, name, name}};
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
