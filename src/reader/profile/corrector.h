/* SPDX-License-Identifier: MIT */
/* Takes the cost of the layer's timestamps out of a timing file's rows as they are read, going by
 * its context file. Each command buffer keeps its start, and later rows move earlier by what was
 * removed. Its first row keeps its timestamp, since the GPU fills and drains once for a command
 * buffer in any case. */
#pragma once

#include "reader/profile.h"
#include "samples.h"

/* For one dispatch. */
struct timestamp_costs {
    double in_row_ns;         /* what a row holds beyond its dispatch */
    double least_ns;          /* what the smallest dispatch takes */
    double around_barrier_ns; /* what the two timestamps on either side of a barrier add */
};

struct corrector {
    struct profile *profile;
    const struct range_list *frames;
    int (*visit)(void *context, const struct timing_row *row);
    void *context;
    struct error *error;

    struct timestamp_costs costs;
    struct samples samples;
    enum timing_method method;
    bool has_timed_rows, has_met_first_row;

    /* Of the row before. */
    uint64_t batch, end_stamp;
    uint64_t removed_ns; /* from its command buffer, up to its end */

    /* Of the chosen frames. */
    double measured_ns, corrected_ns;
    double joint_ns;     /* not separated by command */
    double unordered_ns; /* of dispatches that follow other work with no barrier */
    uint64_t dispatch_rows, other_rows;
};

/* The profile's context must have been read. Returns 0 or -ENOMEM. Always finish the corrector. */
int corrector_init(struct corrector *corrector, struct profile *profile,
                   const struct range_list *frames,
                   int (*visit)(void *context, const struct timing_row *row), void *context,
                   struct error *error);
void corrector_finish(struct corrector *corrector);

/* For timing_rows_read(), with the corrector as `context`. It calls `visit` with the corrected row,
 * or with each of its parts. */
int corrector_take_row(void *context, const struct timing_row *raw);

/* After the last row: whether the context file was written with another CSV. */
bool corrector_has_foreign_context(const struct corrector *corrector);
/* Fills profile->correction, once the rows are events. Returns 0 or -ENOMEM. */
int corrector_conclude(struct corrector *corrector);
