/* SPDX-License-Identifier: MIT */
/* Tells recordings that are thrown away all the time from those that are replaced now and then, as
 * at a resize. Only the latter may still be in use when a trigger fires. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Time is counted in ticks. A frame takes this many; without frames, a submit takes one. */
#define RERECORDING_TICKS_PER_FRAME 16
#define RERECORDING_MEMORY_TICKS UINT64_C(256)

/* Zero-initialise it. */
struct rerecording {
    uint64_t last_tick;
    bool is_started, is_repeated;
};

static inline bool rerecording_is_recent(const struct rerecording *rerecording, uint64_t tick)
{
    return rerecording->is_started && tick - rerecording->last_tick <= RERECORDING_MEMORY_TICKS;
}

/* Notes that a recording was thrown away. Several within one tick count as one. */
static inline void rerecording_note(struct rerecording *rerecording, uint64_t tick)
{
    if (rerecording->is_started && rerecording->last_tick == tick)
        return;
    *rerecording = (struct rerecording){tick, true, rerecording_is_recent(rerecording, tick)};
}

/* Whether recordings were thrown away at two recent ticks, so that the next will probably be too.
 */
static inline bool rerecording_is_steady(const struct rerecording *rerecording, uint64_t tick)
{
    return rerecording->is_repeated && rerecording_is_recent(rerecording, tick);
}
