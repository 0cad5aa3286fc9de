/* SPDX-License-Identifier: MIT */
/* GPU time without double counting: for each name, how long at least one of its events, or of its
 * descendants', was running. */
#pragma once

#include "reader/order.h"
#include "reader/profile.h"

struct busy_name {
    int64_t time;
    int64_t covered_until;
    bool leading, seen;
};

struct busy {
    const struct names *names;
    struct busy_name *by_name;
    uint32_t *seen; /* the names that had events */
    size_t seen_count;
    int64_t total, covered_until;
    uint32_t leader; /* the name of the event that ends last */
};

/* How much of an interval lies after `covered_until`. */
int64_t busy_uncovered(int64_t start, int64_t end, int64_t covered_until);

/* Fills `order` for busy_measure(): with the timed events, in a group per frame if asked. */
bool busy_order(struct order *order, const struct profile *profile, bool by_frame);

/* False when out of memory. */
bool busy_init(struct busy *busy, const struct names *names);
/* Replaces the times with those of one group of a busy_order(). */
void busy_measure(struct busy *busy, const struct profile *profile, enum dimension dimension,
                  const struct order_entry *entries, size_t count);
void busy_finish(struct busy *busy);
