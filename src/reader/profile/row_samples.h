/* SPDX-License-Identifier: MIT */
/* A profile's time in each frame, for each name of a dimension. All return false when out of
 * memory. */
#pragma once

#include "growth.h"
#include "reader/compare.h"

/* The frames that are compared: those without unmeasured work, or all if there is no such frame. */
struct measured_frames {
    const struct profile *profile;
    struct order events; /* their timed events, as from busy_order(); free() `items` */
    uint32_t count, left_out;
    bool has_unmeasured_work;
};

bool measured_frames_init(struct measured_frames *frames, const struct profile *profile);

/* Samples are nanoseconds, or cycles. This many make one unit of profile_time(). */
static inline double samples_per_unit(const struct profile *profile)
{
    return profile->ticks_per_us > 0 ? 1000 : 1;
}

/* By name. The frames of DIMENSION_FRAME are all samples of one row, NAME_NONE: the whole frame. */
struct row_samples {
    struct order storage;
    struct frame_samples *samples;
    struct statistic *statistics;
};

/* Always finish the samples. */
bool row_samples_init(struct row_samples *rows, const struct measured_frames *frames,
                      enum dimension dimension);
void row_samples_finish(struct row_samples *rows);
