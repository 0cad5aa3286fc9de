/* SPDX-License-Identifier: MIT */
/* Follows the registers that say which shaders the next draw or dispatch runs. */
#pragma once

#include "rewrite/stream.h"

/* Registers are numbered by their dword offset in the SH space, then in the context space. */
#define TRACKER_SPACE_DWORDS 1024u
#define TRACKER_SH 0u
#define TRACKER_CONTEXT TRACKER_SPACE_DWORDS

/* One register for a prolog and one for a jump, in each stage. */
#define TRACKER_MAX_ARGUMENTS (2 * HARDWARE_STAGE_COUNT)

struct shader_tracker {
    enum gfx_level level;
    uint32_t window; /* Bits 63:32 of the shaders' addresses. */
    enum ray_arguments ray_arguments;
    uint32_t written; /* Not 0 after a write to a followed register, until its user clears it. */
    uint32_t values[2 * TRACKER_SPACE_DWORDS];
    uint8_t followed[2 * TRACKER_SPACE_DWORDS];
    /* User SGPRs change at most draws, so only those that point at code are followed. */
    uint32_t arguments[TRACKER_MAX_ARGUMENTS], argument_count;
};

void shader_tracker_init(struct shader_tracker *tracker, const struct stream_source *source);

/* For after commands that were not seen. */
void shader_tracker_forget(struct shader_tracker *tracker);

/* It runs for every register of a stream, so it has no branch. */
static inline void shader_tracker_write(struct shader_tracker *tracker, uint32_t space,
                                        uint32_t offset, uint32_t value)
{
    uint32_t number = space + offset % TRACKER_SPACE_DWORDS;
    tracker->values[number] = value;
    tracker->written |= tracker->followed[number];
}

void shader_tracker_draw(struct shader_tracker *tracker, struct shader_set *set);

/* Of the next draw. */
enum stream_effect shader_tracker_effect(const struct shader_tracker *tracker);

/* `initiator` is the packet's COMPUTE_DISPATCH_INITIATOR. */
void shader_tracker_dispatch(struct shader_tracker *tracker, uint32_t initiator,
                             struct shader_set *set);
