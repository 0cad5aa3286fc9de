/* SPDX-License-Identifier: MIT */
/* Addresses and bits follow Mesa's register database, src/amd/registers. */
#include "shader_tracker.h"

#include <string.h>

#include "sqtt/pm4.h"

#define DB_RENDER_CONTROL 0x28000u
#define SPI_TMPRING_SIZE 0x286e8u
#define COMPUTE_TMPRING_SIZE 0xb860u
#define COMPUTE_USER_DATA_0 0xb900u
#define VGT_SHADER_STAGES_EN 0x28b54u
#define GFX12_VGT_SHADER_STAGES_EN 0x28a98u
#define SPI_PS_IN_CONTROL 0x286d8u
#define GFX12_SPI_PS_IN_CONTROL 0x28640u
#define GFX12_SPI_SHADER_GS_OUT_CONFIG_PS 0xb0c4u
#define NUM_INTERP_MASK 0x3fu
#define GFX12_NUM_INTERP_MASK (NUM_INTERP_MASK << 11)

/* PGM_RSRC2 */
#define RSRC2_USER_SGPR(value) ((value) >> 1 & 0x1f)
#define GFX9_RSRC2_USER_SGPR_MSB (1u << 28)
#define GFX10_RSRC2_USER_SGPR_MSB (1u << 27)

/* VGT_SHADER_STAGES_EN */
#define HS_WAVE32 (1u << 21)
#define GS_WAVE32 (1u << 22)
#define VS_WAVE32 (1u << 23)

#define PS_WAVE32 (1u << 15) /* SPI_PS_IN_CONTROL */
#define CS_WAVE32 (1u << 15) /* COMPUTE_DISPATCH_INITIATOR */

/* SPI_PS_INPUT_ENA */
#define POS_X_FLOAT_ENA (1u << 8)
#define POS_Y_FLOAT_ENA (1u << 9)
#define POS_FIXED_PT_ENA (1u << 15)
#define PS_POSITION_INPUTS (POS_X_FLOAT_ENA | POS_Y_FLOAT_ENA | POS_FIXED_PT_ENA)

/* DB_DEPTH_CONTROL */
#define STENCIL_ENABLE (1u << 0)
#define Z_WRITE_ENABLE (1u << 2)
#define DEPTH_STENCIL_WRITES (Z_WRITE_ENABLE | STENCIL_ENABLE)

#define DEPTH_STENCIL_COMPRESS_DISABLE (3u << 5) /* DB_RENDER_CONTROL */

#define COLOR_MODE(value) ((value) >> 4 & 7) /* CB_COLOR_CONTROL */
enum color_mode {
    COLOR_MODE_NORMAL = 1,
    COLOR_MODE_ELIMINATE_FAST_CLEAR = 2,
    COLOR_MODE_RESOLVE = 3,
    COLOR_MODE_GFX11_DCC_DECOMPRESS = 3,
    COLOR_MODE_FMASK_DECOMPRESS = 5,
    COLOR_MODE_DCC_DECOMPRESS = 6,
};

/* RSRC2 follows each. */
static const uint32_t rsrc1_registers[HARDWARE_STAGE_COUNT] = {
    [HARDWARE_STAGE_PS] = 0xb028, [HARDWARE_STAGE_VS] = 0xb128, [HARDWARE_STAGE_GS] = 0xb228,
    [HARDWARE_STAGE_ES] = 0xb328, [HARDWARE_STAGE_HS] = 0xb428, [HARDWARE_STAGE_LS] = 0xb528,
    [HARDWARE_STAGE_CS] = 0xb848,
};

/* SPI_SHADER_PGM_LO_*, and COMPUTE_PGM_LO. A merged stage starts at its first half's address. */
#define PGM_LO_PS 0xb020u
#define PGM_LO_VS 0xb120u
#define PGM_LO_GS 0xb220u
#define PGM_LO_ES 0xb320u
#define PGM_LO_HS 0xb420u
#define PGM_LO_LS 0xb520u
#define GFX9_PGM_LO_ES 0xb210u
#define GFX9_PGM_LO_LS 0xb410u
#define GFX12_PGM_LO_ES 0xb224u
#define GFX12_PGM_LO_LS 0xb424u
#define COMPUTE_PGM_LO 0xb830u

/* 0 if the chip lacks the stage. */
static uint32_t program_register(enum gfx_level level, enum hardware_stage stage)
{
    switch (stage) {
    case HARDWARE_STAGE_VS:
        return level < GFX11 ? PGM_LO_VS : 0;
    case HARDWARE_STAGE_LS:
        return level == GFX8 ? PGM_LO_LS : 0;
    case HARDWARE_STAGE_ES:
        return level == GFX8 ? PGM_LO_ES : 0;
    case HARDWARE_STAGE_HS:
        return level == GFX8   ? PGM_LO_HS
               : level == GFX9 ? GFX9_PGM_LO_LS
               : level < GFX12 ? PGM_LO_LS
                               : GFX12_PGM_LO_LS;
    case HARDWARE_STAGE_GS:
        return level == GFX8   ? PGM_LO_GS
               : level == GFX9 ? GFX9_PGM_LO_ES
               : level < GFX12 ? PGM_LO_ES
                               : GFX12_PGM_LO_ES;
    case HARDWARE_STAGE_PS:
        return PGM_LO_PS;
    default:
        return COMPUTE_PGM_LO;
    }
}

/* USER_DATA_0 follows RSRC2, except for compute and for GFX9's merged geometry stage. */
static uint32_t user_data_register(enum gfx_level level, enum hardware_stage stage)
{
    if (stage == HARDWARE_STAGE_CS)
        return COMPUTE_USER_DATA_0;
    return rsrc1_registers[level == GFX9 && stage == HARDWARE_STAGE_GS ? HARDWARE_STAGE_ES
                                                                       : stage] +
           8;
}

static uint32_t stages_enable_register(enum gfx_level level)
{
    return level < GFX12 ? VGT_SHADER_STAGES_EN : GFX12_VGT_SHADER_STAGES_EN;
}

static uint32_t ps_control_register(enum gfx_level level)
{
    return level < GFX12 ? SPI_PS_IN_CONTROL : GFX12_SPI_PS_IN_CONTROL;
}

/* These say what a draw does to its targets. */
struct target_registers {
    uint32_t interpolants, interpolants_mask; /* NUM_INTERP */
    uint32_t inputs;                          /* SPI_PS_INPUT_ENA */
    uint32_t color_control, color_targets;    /* CB_COLOR_CONTROL, CB_TARGET_MASK */
    uint32_t depth_control;                   /* DB_DEPTH_CONTROL */
};

static const struct target_registers *target_registers(enum gfx_level level)
{
    static const struct target_registers gfx8 = {
        .interpolants = SPI_PS_IN_CONTROL,
        .interpolants_mask = NUM_INTERP_MASK,
        .inputs = 0x286cc,
        .color_control = 0x28808,
        .color_targets = 0x28238,
        .depth_control = 0x28800,
    };
    static const struct target_registers gfx12 = {
        .interpolants = GFX12_SPI_SHADER_GS_OUT_CONFIG_PS,
        .interpolants_mask = GFX12_NUM_INTERP_MASK,
        .inputs = 0x2865c,
        .color_control = 0x28858,
        .color_targets = 0x28850,
        .depth_control = 0x28070,
    };
    return level < GFX12 ? &gfx8 : &gfx12;
}

static uint32_t number_of(uint32_t address)
{
    return address >= PM4_CONTEXT_REGISTERS
               ? TRACKER_CONTEXT + (address - PM4_CONTEXT_REGISTERS) / 4
               : TRACKER_SH + (address - PM4_SH_REGISTERS) / 4;
}

static uint32_t value_of(const struct shader_tracker *tracker, uint32_t address)
{
    return tracker->values[number_of(address)];
}

static void follow(struct shader_tracker *tracker, uint32_t address)
{
    tracker->followed[number_of(address)] = 1;
}

void shader_tracker_init(struct shader_tracker *tracker, const struct stream_source *source)
{
    const enum gfx_level level = source->level;
    *tracker = (struct shader_tracker){
        .level = level,
        .window = source->shader_window,
        .ray_arguments = source->ray_arguments,
        .written = 1,
    };
    follow(tracker, stages_enable_register(level));
    follow(tracker, ps_control_register(level));
    const struct target_registers *targets = target_registers(level);
    follow(tracker, targets->interpolants);
    follow(tracker, targets->inputs);
    follow(tracker, targets->color_control);
    follow(tracker, targets->color_targets);
    follow(tracker, targets->depth_control);
    follow(tracker, DB_RENDER_CONTROL);
    follow(tracker, SPI_TMPRING_SIZE);
    follow(tracker, COMPUTE_TMPRING_SIZE);
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        uint32_t program = program_register(level, stage);
        if (!program)
            continue;
        follow(tracker, program);
        follow(tracker, rsrc1_registers[stage]);
        follow(tracker, rsrc1_registers[stage] + 4);
    }
}

void shader_tracker_forget(struct shader_tracker *tracker)
{
    memset(tracker->values, 0, sizeof(tracker->values));
    tracker->written = 1;
}

static uint32_t follow_argument(struct shader_tracker *tracker, const uint32_t *argument)
{
    uint32_t number = (uint32_t)(argument - tracker->values);
    tracker->arguments[tracker->argument_count++] = number;
    tracker->followed[number] = 1;
    return *argument;
}

static void drop_arguments(struct shader_tracker *tracker)
{
    while (tracker->argument_count > 0)
        tracker->followed[tracker->arguments[--tracker->argument_count]] = 0;
}

static bool may_be_code(uint32_t low)
{
    return low && low % SHADER_ALIGNMENT == 0;
}

/* A development build calls itself patch 99 of the release before, and may have either layout. */
enum ray_arguments ray_arguments_of_radv(uint32_t major, uint32_t minor, uint32_t patch)
{
    const uint32_t development_patch = 99;
    if (major < 26 || (major == 26 && minor < 2))
        return RAY_ARGUMENTS_UP_TO_26_2;
    if (major > 26 || patch == development_patch)
        return RAY_ARGUMENTS_UNKNOWN;
    return minor == 2 ? RAY_ARGUMENTS_UP_TO_26_2 : RAY_ARGUMENTS_WITH_CS_STATE;
}

/* RADV's buffers all lie in the upper half of the 48-bit address space, which is sign-extended. */
static bool may_be_address_high(uint32_t high)
{
    return high >= 0xffff8000u;
}

/* The ray-tracing prolog's arguments from traversal's address on, since Mesa 26. */
struct ray_prolog_arguments {
    uint32_t traversal, binding_table[2], launch_size[2], stack_base;
};

static const uint32_t *find_traversal(const struct shader_tracker *tracker, const uint32_t *end,
                                      uint32_t count)
{
    if (tracker->ray_arguments == RAY_ARGUMENTS_UNKNOWN)
        return NULL;
    bool has_state = tracker->ray_arguments == RAY_ARGUMENTS_WITH_CS_STATE;
    /* Up to Mesa 25 traversal has a 64-bit address, with a priority of 1 in its lowest bits. */
    if (!has_state && count >= 5 && end[-4] == tracker->window && may_be_code(end[-5] - 1))
        return end - 5;

    struct ray_prolog_arguments arguments;
    uint32_t dwords = sizeof(arguments) / sizeof(uint32_t) + has_state;
    if (count < dwords)
        return NULL;
    memcpy(&arguments, end - dwords, sizeof(arguments));
    return may_be_code(arguments.traversal) && may_be_address_high(arguments.binding_table[1]) &&
                   may_be_address_high(arguments.launch_size[1])
               ? end - dwords
               : NULL;
}

/* Where these arguments lie is from radv_shader_args.c. `end` is past the last user SGPR. */
static const uint32_t *find_jump_target(const struct shader_tracker *tracker,
                                        enum hardware_stage stage, const uint32_t *end,
                                        uint32_t count)
{
    if (stage == HARDWARE_STAGE_CS)
        return find_traversal(tracker, end, count);
    if (stage != HARDWARE_STAGE_PS && !hardware_stage_is_merged(tracker->level, stage))
        return NULL;
    if (count >= 1 && may_be_code(end[-1]))
        return end - 1;
    return stage == HARDWARE_STAGE_PS && count >= 2 && may_be_code(end[-2]) ? end - 2 : NULL;
}

static void add_arguments(struct shader_tracker *tracker, enum hardware_stage stage,
                          struct shader_registers *shader)
{
    const enum gfx_level level = tracker->level;
    const uint32_t *first = &tracker->values[number_of(user_data_register(level, stage))];
    uint32_t count = RSRC2_USER_SGPR(shader->rsrc2);
    if (level >= GFX9 && stage != HARDWARE_STAGE_CS &&
        shader->rsrc2 & (level == GFX9 ? GFX9_RSRC2_USER_SGPR_MSB : GFX10_RSRC2_USER_SGPR_MSB))
        count = 32;

    const uint32_t *target = find_jump_target(tracker, stage, first + count, count);
    if (target)
        shader->jump_target = follow_argument(tracker, target) & ~(SHADER_ALIGNMENT - 1);

    /* Stages that are not merged begin with the address of the rings. */
    uint32_t prolog = hardware_stage_is_merged(level, stage) ? 0 : 2;
    if (stage != HARDWARE_STAGE_PS && stage != HARDWARE_STAGE_CS && count >= prolog + 2 &&
        first[prolog + 1] == tracker->window)
        shader->prolog_argument = follow_argument(tracker, first + prolog) | SHADER_POINTER_PRESENT;
}

/* A stage without an address is left out: the chip lacks it, or no pixel shader is bound. */
static void add_stage(struct shader_tracker *tracker, enum hardware_stage stage, bool wave32,
                      struct shader_set *set)
{
    uint32_t program = program_register(tracker->level, stage);
    const uint32_t *rsrc = &tracker->values[number_of(rsrc1_registers[stage])];
    if (!program || !(value_of(tracker, program) || rsrc[0]))
        return;
    set->stages[stage] = (struct shader_registers){
        .program = value_of(tracker, program),
        .rsrc1 = rsrc[0],
        .rsrc2 = rsrc[1],
        .wave_size = wave32 && tracker->level >= GFX10 ? 32 : 64,
    };
    add_arguments(tracker, stage, &set->stages[stage]);
}

void shader_tracker_draw(struct shader_tracker *tracker, struct shader_set *set)
{
    uint32_t enable = value_of(tracker, stages_enable_register(tracker->level));
    bool ngg = tracker->level >= GFX11 || (enable & STAGES_ENABLE_NGG);
    *set = (struct shader_set){
        .stages_enable = enable,
        .scratch_ring = value_of(tracker, SPI_TMPRING_SIZE),
    };
    drop_arguments(tracker);
    if (enable & STAGES_ENABLE_HS) {
        add_stage(tracker, HARDWARE_STAGE_LS, false, set);
        add_stage(tracker, HARDWARE_STAGE_HS, enable & HS_WAVE32, set);
    }
    if (ngg || (enable & STAGES_ENABLE_GS)) {
        add_stage(tracker, HARDWARE_STAGE_ES, false, set);
        add_stage(tracker, HARDWARE_STAGE_GS, enable & GS_WAVE32, set);
    }
    if (!ngg)
        add_stage(tracker, HARDWARE_STAGE_VS, enable & VS_WAVE32, set);
    add_stage(tracker, HARDWARE_STAGE_PS,
              value_of(tracker, ps_control_register(tracker->level)) & PS_WAVE32, set);
}

static enum stream_effect effect_of_mode(enum gfx_level level, enum color_mode mode)
{
    if (mode == (level < GFX11 ? COLOR_MODE_DCC_DECOMPRESS : COLOR_MODE_GFX11_DCC_DECOMPRESS))
        return STREAM_DECOMPRESSES_DCC;
    switch (mode) {
    case COLOR_MODE_ELIMINATE_FAST_CLEAR:
        return STREAM_ELIMINATES_FAST_CLEAR;
    case COLOR_MODE_RESOLVE:
        return STREAM_BLITS;
    case COLOR_MODE_FMASK_DECOMPRESS:
        return STREAM_DECOMPRESSES_FMASK;
    default:
        return STREAM_EFFECT_UNKNOWN;
    }
}

enum stream_effect shader_tracker_effect(const struct shader_tracker *tracker)
{
    const struct target_registers *registers = target_registers(tracker->level);
    enum color_mode mode = COLOR_MODE(value_of(tracker, registers->color_control));
    if (mode > COLOR_MODE_NORMAL)
        return effect_of_mode(tracker->level, mode);

    bool writes_color = mode == COLOR_MODE_NORMAL && value_of(tracker, registers->color_targets);
    if (!writes_color && !(value_of(tracker, registers->depth_control) & DEPTH_STENCIL_WRITES)) {
        return value_of(tracker, DB_RENDER_CONTROL) & DEPTH_STENCIL_COMPRESS_DISABLE
                   ? STREAM_EXPANDS_DEPTH_STENCIL
                   : STREAM_EFFECT_UNKNOWN;
    }
    if ((value_of(tracker, registers->interpolants) & registers->interpolants_mask) ||
        (value_of(tracker, registers->inputs) & PS_POSITION_INPUTS))
        return STREAM_BLITS;
    return writes_color ? STREAM_CLEARS_COLOR : STREAM_CLEARS_DEPTH_STENCIL;
}

void shader_tracker_dispatch(struct shader_tracker *tracker, uint32_t initiator,
                             struct shader_set *set)
{
    *set = (struct shader_set){.scratch_ring = value_of(tracker, COMPUTE_TMPRING_SIZE)};
    drop_arguments(tracker);
    add_stage(tracker, HARDWARE_STAGE_CS, initiator & CS_WAVE32, set);
}
