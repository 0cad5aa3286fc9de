/* SPDX-License-Identifier: MIT */
/* A profile's times and names as cells. */
#pragma once

#include "output/document.h"
#include "reader/profile.h"

/* Names the unit: BY_UNIT(profile, "time_") is "time_us" or "time_cycles". */
#define BY_UNIT(profile, stem) ((profile)->ticks_per_us > 0 ? stem "us" : stem "cycles")

#define INFERRED_MARK "~"
#define INCOMPLETE_MARK "!"
#define INFERRED_NOTE                                                                              \
    INFERRED_MARK " marks inferred figures: the tokens do not say which draw a graphics wave "     \
                  "belongs to, so its place between the markers decides"
#define INCOMPLETE_NOTE                                                                            \
    INCOMPLETE_MARK " marks rows with work that was not measured, or only in part"

/* `time` comes from profile_time(). */
struct cell cell_time(const struct profile *profile, double time);
struct cell cell_ticks(const struct profile *profile, int64_t ticks);
struct cell cell_per_frame(const struct profile *profile, int64_t ticks);
struct cell cell_count_per_frame(const struct profile *profile, uint64_t count);
struct cell cell_percent(double part, double whole);
/* A frame's number, or the name's whole path. The text lasts until the next call for the dimension.
 */
struct cell cell_name(const struct profile *profile, enum dimension dimension, uint32_t name);
/* The same for a group's own row. In text, the group of the events without a name gets words. */
struct cell cell_group_name(const struct profile *profile, enum dimension dimension, uint32_t name,
                            enum format format);
struct cell cell_marks(bool inferred, bool incomplete);

struct cell cell_waves_in_flight(const struct analysis_work *work, int64_t time);
struct cell cell_occupancy(const struct profile *profile, const struct analysis_work *work,
                           int64_t time);
/* The three most frequent categories, with their shares. */
struct cell cell_instruction_mix(const struct analysis_work *work);
