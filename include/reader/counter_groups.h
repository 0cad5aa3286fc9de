/* SPDX-License-Identifier: MIT */
/* The cache counters of a group of events, such as a pass: those of the time in which at least one
 * of its events ran. So overlap within the group counts once, as it does in the group's time. */
#pragma once

#include "reader/profile.h"

/* A trace's last moments come after its last sample. Samples that cover this share are enough. */
#define COUNTER_LEAST_COVERAGE 0.95

struct counter_group {
    struct counter_sums sums;
    int64_t stretches; /* the separate stretches of time that the sums are made of */
};

struct counter_groups {
    /* By name, or NULL for a dimension that was not asked for. A label includes those inside it. */
    struct counter_group *by_name[DIMENSION_COUNT];
    struct counter_group total;
};

/* `dimensions` has a bit for each one that is wanted. False when out of memory. Always finish the
 * groups. */
bool counter_groups_init(struct counter_groups *groups, const struct profile *profile,
                         unsigned dimensions);
void counter_groups_finish(struct counter_groups *groups);

struct counter_group counter_group_between(const struct profile *profile, int64_t start,
                                           int64_t end);
struct counter_group counter_group_of_event(const struct profile *profile, uint32_t event);

/* Whether its figures are only estimates: its stretches are on average shorter than the sampling
 * interval, or samples cover too little of them. False if it has no figures. */
bool counter_group_is_rough(const struct profile *profile, const struct counter_group *group);
