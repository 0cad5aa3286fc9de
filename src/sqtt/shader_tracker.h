/* SPDX-License-Identifier: MIT */
/* Follows the registers that say which shaders the next draw or dispatch runs. */
#pragma once

#include "sqtt/chip.h"
#include "sqtt/shader_set.h"

/* Registers are numbered by their dword offset in the SH space, then in the context space. */
#define TRACKER_SPACE_DWORDS 1024u
#define TRACKER_SH 0u
#define TRACKER_CONTEXT TRACKER_SPACE_DWORDS

enum tracker_slot {
    SLOT_IGNORED,
    SLOT_STAGES_ENABLE,
    SLOT_PS_CONTROL,
    SLOT_GRAPHICS_SCRATCH,
    SLOT_COMPUTE_SCRATCH,
    SLOT_STAGES, /* PGM_LO, RSRC1 and RSRC2 of each. */
    SLOT_COUNT = SLOT_STAGES + 3 * HARDWARE_STAGE_COUNT,
};

struct shader_tracker {
    enum gfx_level level;
    uint32_t written; /* Not 0 after a write to a followed register, until its user clears it. */
    uint32_t values[SLOT_COUNT];
    uint8_t slots[2 * TRACKER_SPACE_DWORDS];
};

void shader_tracker_init(struct shader_tracker *tracker, enum gfx_level level);

/* For after commands that were not seen. */
void shader_tracker_forget(struct shader_tracker *tracker);

/* It runs for every register of a stream, so it has no branch. */
static inline void shader_tracker_write(struct shader_tracker *tracker, uint32_t space,
                                        uint32_t offset, uint32_t value)
{
    uint32_t slot = tracker->slots[space + offset % TRACKER_SPACE_DWORDS];
    tracker->values[slot] = value;
    tracker->written |= slot;
}

void shader_tracker_draw(const struct shader_tracker *tracker, struct shader_set *set);

/* `initiator` is the packet's COMPUTE_DISPATCH_INITIATOR. */
void shader_tracker_dispatch(const struct shader_tracker *tracker, uint32_t initiator,
                             struct shader_set *set);
