/* SPDX-License-Identifier: MIT */
/* Fields follow Mesa's register database, and their units radv_postprocess_binary_config(). */
#include "tracer/shader_facts.h"

#define RSRC2_SCRATCH_ENABLE 0x1u

static uint32_t bits(uint32_t value, unsigned first, unsigned last)
{
    return value >> first & ((2u << (last - first)) - 1);
}

static uint32_t lds_bytes(enum gfx_level level, const struct shader_set *set,
                          enum hardware_stage stage)
{
    uint32_t rsrc2 = set->stages[stage].rsrc2;
    switch (stage) {
    case HARDWARE_STAGE_HS:
        if (level == GFX8) /* It uses what is allocated for LS. */
            return bits(set->stages[HARDWARE_STAGE_LS].rsrc2, 7, 15) * 512;
        return (level == GFX9 ? bits(rsrc2, 16, 24) : bits(rsrc2, 18, 26)) * 512;
    case HARDWARE_STAGE_GS:
        return level == GFX8 ? 0 : bits(rsrc2, 19, 26) * 512;
    case HARDWARE_STAGE_PS:
        return bits(rsrc2, 8, 15) * (level >= GFX11 ? 1024 : 512);
    case HARDWARE_STAGE_CS:
        return bits(rsrc2, 15, 23) * 512;
    default:
        return 0;
    }
}

/* No register holds a shader's own need: this is what each wave of the queue is given. */
static uint32_t scratch_bytes(enum gfx_level level, uint32_t ring)
{
    return bits(ring, 12, 29) * (level >= GFX11 ? 256 : 1024);
}

/* A merged shader goes by its last API stage, as in RADV's files. */
static enum shader_stage api_stage(enum hardware_stage stage, uint32_t enable, bool has_task)
{
    switch (stage) {
    case HARDWARE_STAGE_CS:
        return has_task ? SHADER_STAGE_TASK : SHADER_STAGE_COMPUTE;
    case HARDWARE_STAGE_PS:
        return SHADER_STAGE_FRAGMENT;
    case HARDWARE_STAGE_HS:
        return SHADER_STAGE_TESS_CONTROL;
    case HARDWARE_STAGE_LS:
        return SHADER_STAGE_VERTEX;
    default:
        if (enable & STAGES_ENABLE_MESH)
            return SHADER_STAGE_MESH;
        if (enable & STAGES_ENABLE_GS && stage != HARDWARE_STAGE_ES)
            return SHADER_STAGE_GEOMETRY;
        return enable & STAGES_ENABLE_HS ? SHADER_STAGE_TESS_EVALUATION : SHADER_STAGE_VERTEX;
    }
}

struct rgp_shader shader_facts(const struct chip *chip, const struct shader_set *set,
                               enum hardware_stage stage, bool has_task)
{
    const struct shader_registers *registers = &set->stages[stage];
    const bool has_scratch = registers->rsrc2 & RSRC2_SCRATCH_ENABLE;
    const struct rgp_shader_resources resources = {
        .vgprs = (bits(registers->rsrc1, 0, 5) + 1) * (registers->wave_size == 32 ? 8 : 4),
        /* From GFX10 on, every wave has all of them. */
        .sgprs =
            chip->level >= GFX10 ? chip->sgpr_granularity : (bits(registers->rsrc1, 6, 9) + 1) * 8,
        .wave_size = registers->wave_size,
        .lds_bytes = lds_bytes(chip->level, set, stage),
        .scratch_bytes = has_scratch ? scratch_bytes(chip->level, set->scratch_ring) : 0,
    };
    return (struct rgp_shader){
        .stage = stage,
        .api_stages = 1u << api_stage(stage, set->stages_enable, has_task),
        .resources = resources,
    };
}
