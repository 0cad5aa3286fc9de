/* SPDX-License-Identifier: MIT */
/* Addresses and bits follow Mesa's register database, src/amd/registers. */
#include "shader_tracker.h"

#include <string.h>

#include "sqtt/pm4.h"

#define SPI_TMPRING_SIZE 0x286e8u
#define COMPUTE_TMPRING_SIZE 0xb860u

/* VGT_SHADER_STAGES_EN */
#define ENABLE_HS (1u << 2)
#define ENABLE_GS (1u << 5)
#define ENABLE_NGG (1u << 13)
#define HS_WAVE32 (1u << 21)
#define GS_WAVE32 (1u << 22)
#define VS_WAVE32 (1u << 23)

#define PS_WAVE32 (1u << 15) /* SPI_PS_IN_CONTROL */
#define CS_WAVE32 (1u << 15) /* COMPUTE_DISPATCH_INITIATOR */

/* RSRC2 follows each. */
static const uint32_t rsrc1_registers[HARDWARE_STAGE_COUNT] = {
    [HARDWARE_STAGE_PS] = 0xb028, [HARDWARE_STAGE_VS] = 0xb128, [HARDWARE_STAGE_GS] = 0xb228,
    [HARDWARE_STAGE_ES] = 0xb328, [HARDWARE_STAGE_HS] = 0xb428, [HARDWARE_STAGE_LS] = 0xb528,
    [HARDWARE_STAGE_CS] = 0xb848,
};

/* PGM_LO, or 0 if the chip lacks the stage. Merged stages start at their first half's address. */
static uint32_t program_register(enum gfx_level level, enum hardware_stage stage)
{
    switch (stage) {
    case HARDWARE_STAGE_VS:
        return level < GFX11 ? 0xb120 : 0;
    case HARDWARE_STAGE_LS:
        return level == GFX8 ? 0xb520 : 0;
    case HARDWARE_STAGE_ES:
        return level == GFX8 ? 0xb320 : 0;
    case HARDWARE_STAGE_HS:
        return level == GFX8 ? 0xb420 : level == GFX9 ? 0xb410 : level < GFX12 ? 0xb520 : 0xb424;
    case HARDWARE_STAGE_GS:
        return level == GFX8 ? 0xb220 : level == GFX9 ? 0xb210 : level < GFX12 ? 0xb320 : 0xb224;
    case HARDWARE_STAGE_PS:
        return 0xb020;
    default:
        return 0xb830;
    }
}

static void follow(struct shader_tracker *tracker, uint32_t address, uint32_t slot)
{
    uint32_t number = address >= PM4_CONTEXT_REGISTERS
                          ? TRACKER_CONTEXT + (address - PM4_CONTEXT_REGISTERS) / 4
                          : TRACKER_SH + (address - PM4_SH_REGISTERS) / 4;
    tracker->slots[number] = (uint8_t)slot;
}

void shader_tracker_init(struct shader_tracker *tracker, enum gfx_level level)
{
    *tracker = (struct shader_tracker){.level = level, .written = 1};
    follow(tracker, level < GFX12 ? 0x28b54 : 0x28a98, SLOT_STAGES_ENABLE);
    follow(tracker, level < GFX12 ? 0x286d8 : 0x28640, SLOT_PS_CONTROL);
    follow(tracker, SPI_TMPRING_SIZE, SLOT_GRAPHICS_SCRATCH);
    follow(tracker, COMPUTE_TMPRING_SIZE, SLOT_COMPUTE_SCRATCH);
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        uint32_t program = program_register(level, stage);
        if (!program)
            continue;
        follow(tracker, program, SLOT_STAGES + 3 * stage);
        follow(tracker, rsrc1_registers[stage], SLOT_STAGES + 3 * stage + 1);
        follow(tracker, rsrc1_registers[stage] + 4, SLOT_STAGES + 3 * stage + 2);
    }
}

void shader_tracker_forget(struct shader_tracker *tracker)
{
    memset(tracker->values, 0, sizeof(tracker->values));
    tracker->written = 1;
}

/* A stage without an address is left out: the chip lacks it, or no pixel shader is bound. */
static void add_stage(const struct shader_tracker *tracker, enum hardware_stage stage, bool wave32,
                      struct shader_set *set)
{
    const uint32_t *values = &tracker->values[SLOT_STAGES + 3 * stage];
    if (values[0] || values[1])
        set->stages[stage] = (struct shader_registers){
            .program = values[0],
            .rsrc1 = values[1],
            .rsrc2 = values[2],
            .wave_size = wave32 && tracker->level >= GFX10 ? 32 : 64,
        };
}

void shader_tracker_draw(const struct shader_tracker *tracker, struct shader_set *set)
{
    uint32_t enable = tracker->values[SLOT_STAGES_ENABLE];
    bool ngg = tracker->level >= GFX11 || (enable & ENABLE_NGG);
    *set = (struct shader_set){
        .stages_enable = enable,
        .scratch_ring = tracker->values[SLOT_GRAPHICS_SCRATCH],
    };
    if (enable & ENABLE_HS) {
        add_stage(tracker, HARDWARE_STAGE_LS, false, set);
        add_stage(tracker, HARDWARE_STAGE_HS, enable & HS_WAVE32, set);
    }
    if (ngg || (enable & ENABLE_GS)) {
        add_stage(tracker, HARDWARE_STAGE_ES, false, set);
        add_stage(tracker, HARDWARE_STAGE_GS, enable & GS_WAVE32, set);
    }
    if (!ngg)
        add_stage(tracker, HARDWARE_STAGE_VS, enable & VS_WAVE32, set);
    add_stage(tracker, HARDWARE_STAGE_PS, tracker->values[SLOT_PS_CONTROL] & PS_WAVE32, set);
}

void shader_tracker_dispatch(const struct shader_tracker *tracker, uint32_t initiator,
                             struct shader_set *set)
{
    *set = (struct shader_set){.scratch_ring = tracker->values[SLOT_COMPUTE_SCRATCH]};
    add_stage(tracker, HARDWARE_STAGE_CS, initiator & CS_WAVE32, set);
}
