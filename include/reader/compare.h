/* SPDX-License-Identifier: MIT */
/* Two profiles side by side: the cost per frame of the whole frame, and of each pass, label and
 * pipeline. docs/comparing.md has the method and the verdicts. */
#pragma once

#include "reader/profile.h"

/* One row in one capture. Times are in the unit of profile_time(). */
struct statistic {
    uint32_t frames;  /* in which it ran; if none, the rest is 0 */
    double per_frame; /* the mean over all frames that are compared */
    /* Over the frames in which it ran. The spread is the median distance from the median. */
    double median, spread;
    bool inferred;
};

enum verdict {
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_UNCLEAR, /* beyond the threshold, but by spikes, by its number of runs, or by chance */
    VERDICT_SAME,
    VERDICT_NEW,
    VERDICT_GONE,
    VERDICT_UNJUDGED, /* it ran in too few frames, or the captures cannot be compared */
};

struct comparison_row {
    enum dimension dimension; /* DIMENSION_FRAME: the whole frame */
    uint32_t name[2];         /* in each profile, where it ran there */
    struct statistic statistic[2];
    enum verdict verdict;
    double confirmed_percent; /* the change that is more than chance, if slower or faster */
    /* It is unjudged, and grew so much that the captures cannot be judged either. */
    bool needs_more_frames;
};

static inline bool comparison_row_fails(const struct comparison_row *row)
{
    return row->verdict == VERDICT_SLOWER || row->needs_more_frames;
}

struct comparison_limits {
    double threshold; /* percent of the row's own cost */
    double min_share; /* percent of the first profile's whole frame */
};

struct comparison {
    /* The whole frame, then passes, labels and pipelines; those that fail the gate first, then by
     * the size of their change. */
    ARRAY_OF(struct comparison_row) rows;
    uint32_t frames[2];          /* that are compared */
    uint32_t frames_left_out[2]; /* for their unmeasured work */
    /* Why the captures, called A and B, cannot be judged; empty if they can. A row may be slower
     * all the same, where the reason is only that other rows have too few frames. */
    char obstacle[256];
};

/* Both profiles have timed events, and both or neither know their clock. Returns 0 or -ENOMEM.
 * free() `rows.items`. */
int comparison_init(struct comparison *comparison, struct profile profiles[2],
                    const struct comparison_limits *limits, struct error *error);
