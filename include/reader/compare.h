/* SPDX-License-Identifier: MIT */
/* Two profiles side by side: each label's and pipeline's time in a typical frame. */
#pragma once

#include "reader/profile.h"

/* Over the frames in which a name had events. In the unit of profile_time(). */
struct statistic {
    uint32_t frames; /* 0: it never ran, and the rest is 0 */
    double median;
    double spread; /* the median distance from the median */
    double quick;  /* a twentieth of the frames are quicker */
    bool inferred;
};

enum verdict {
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_UNCLEAR, /* beyond the threshold, but noise or other load would explain it */
    VERDICT_SAME,
    VERDICT_NEW,
    VERDICT_GONE,
};

struct comparison_row {
    enum dimension dimension; /* DIMENSION_FRAME: the whole frame */
    uint32_t name[2];         /* in each profile, where it ran there */
    struct statistic statistic[2];
    enum verdict verdict;
};

struct comparison_limits {
    double threshold; /* percent of the row's own time */
    double min_share; /* percent of the first profile's whole frame */
};

struct comparison {
    /* The whole frame, then labels, then pipelines; slower ones first, then by size of change. */
    ARRAY_OF(struct comparison_row) rows;
    /* Frames with unmeasured work are left out, unless there are no others. */
    uint32_t frames_left_out[2];
    bool incomplete[2];
};

/* Both profiles have timed events, and both or neither know their clock. Returns 0 or -ENOMEM.
 * free() `rows.items`. */
int comparison_init(struct comparison *comparison, struct profile profiles[2],
                    const struct comparison_limits *limits, struct error *error);
