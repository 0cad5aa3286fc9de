/* SPDX-License-Identifier: MIT */
/* Fields follow Mesa's register database, and their units radv_postprocess_binary_config(). */
#include "tracer/shader_facts.h"

#define RSRC2_SCRATCH_ENABLE 0x1u

static uint32_t bits(uint32_t value, unsigned first, unsigned last)
{
    return value >> first & ((2u << (last - first)) - 1);
}

/* The LDS sizes are in PGM_RSRC2. */
#define LS_LDS_SIZE(value) bits(value, 7, 15)
#define GFX9_HS_LDS_SIZE(value) bits(value, 16, 24)
#define GFX10_HS_LDS_SIZE(value) bits(value, 18, 26)
#define GS_LDS_SIZE(value) bits(value, 19, 26)
#define PS_EXTRA_LDS_SIZE(value) bits(value, 8, 15)
#define CS_LDS_SIZE(value) bits(value, 15, 23)
#define TMPRING_WAVESIZE(value) bits(value, 12, 29)
#define RSRC1_VGPRS(value) bits(value, 0, 5)
#define RSRC1_SGPRS(value) bits(value, 6, 9)

static uint32_t lds_bytes(enum gfx_level level, const struct shader_set *set,
                          enum hardware_stage stage)
{
    uint32_t rsrc2 = set->stages[stage].rsrc2;
    switch (stage) {
    case HARDWARE_STAGE_HS:
        if (level == GFX8) /* It uses what is allocated for LS. */
            return LS_LDS_SIZE(set->stages[HARDWARE_STAGE_LS].rsrc2) * 512;
        return (level == GFX9 ? GFX9_HS_LDS_SIZE(rsrc2) : GFX10_HS_LDS_SIZE(rsrc2)) * 512;
    case HARDWARE_STAGE_GS:
        return level == GFX8 ? 0 : GS_LDS_SIZE(rsrc2) * 512;
    case HARDWARE_STAGE_PS:
        return PS_EXTRA_LDS_SIZE(rsrc2) * (level >= GFX11 ? 1024 : 512);
    case HARDWARE_STAGE_CS:
        return CS_LDS_SIZE(rsrc2) * 512;
    default:
        return 0;
    }
}

/* No register holds a shader's own need: this is what each wave of the queue is given. */
static uint32_t scratch_bytes(enum gfx_level level, uint32_t ring)
{
    return TMPRING_WAVESIZE(ring) * (level >= GFX11 ? 256 : 1024);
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
        .vgprs = (RSRC1_VGPRS(registers->rsrc1) + 1) * (registers->wave_size == 32 ? 8 : 4),
        /* From GFX10 on, every wave has all of them. */
        .sgprs =
            chip->level >= GFX10 ? chip->sgpr_granularity : (RSRC1_SGPRS(registers->rsrc1) + 1) * 8,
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
