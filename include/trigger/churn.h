/* SPDX-License-Identifier: MIT */
/* Tells recordings that are thrown away all the time from those that are replaced now and then, as
 * at a resize. Only the latter may still be in use when a trigger fires. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Time here is counted in ticks: this many a frame or, in a program without frames, one a submit.
 */
#define CHURN_TICKS_PER_FRAME 16
#define CHURN_MEMORY_TICKS UINT64_C(256)

/* Zero-initialise it. */
struct churn {
    uint64_t last_tick;
    bool is_started, is_repeated;
};

static inline bool churn_is_recent(const struct churn *churn, uint64_t tick)
{
    return churn->is_started && tick - churn->last_tick <= CHURN_MEMORY_TICKS;
}

/* A recording was thrown away. All those of one tick count as one. */
static inline void churn_note(struct churn *churn, uint64_t tick)
{
    if (churn->is_started && churn->last_tick == tick)
        return;
    *churn = (struct churn){tick, true, churn_is_recent(churn, tick)};
}

static inline bool churn_is_steady(const struct churn *churn, uint64_t tick)
{
    return churn->is_repeated && churn_is_recent(churn, tick);
}
