/* SPDX-License-Identifier: MIT */
/* The shaders that a draw or dispatch launches, as the command stream's registers give them. */
#pragma once

#include "sqtt/chip.h"
#include "util/stages.h"

#define SHADER_ALIGNMENT 256u
#define SHADER_POINTER_PRESENT 1u

/* VGT_SHADER_STAGES_EN */
#define STAGES_ENABLE_HS (1u << 2)
#define STAGES_ENABLE_GS (1u << 5)
#define STAGES_ENABLE_NGG (1u << 13)
#define STAGES_ENABLE_MESH (3u << 19) /* GS_FAST_LAUNCH */

struct shader_registers {
    uint32_t program;      /* PGM_LO: bits 8 to 39 of the address. */
    uint32_t rsrc1, rsrc2; /* PGM_RSRC1 and 2, whole. */
    uint32_t wave_size;    /* 0, like the other fields, if the stage does not run. */
    /* From the user SGPRs in which RADV passes code that is jumped to: the lower halves of the
     * addresses, or 0. Other arguments can look the same, so only the code can confirm them. */
    uint32_t prolog_argument; /* With SHADER_POINTER_PRESENT set. */
    uint32_t jump_target;     /* An epilog, a merged stage's second half, or ray traversal. */
};

/* It has no padding, so it may be hashed and compared as bytes. */
struct shader_set {
    struct shader_registers stages[HARDWARE_STAGE_COUNT];
    uint32_t stages_enable; /* VGT_SHADER_STAGES_EN, which tells the API stages; 0 for compute. */
    uint32_t scratch_ring;  /* SPI_ or COMPUTE_TMPRING_SIZE: the queue's need, not the shader's. */
};

/* How the user SGPRs of RADV's ray-tracing prolog end (declare_shader_args in radv_shader_args.c).
 * Traversal's address is found by counting back from there. */
enum ray_arguments {
    RAY_ARGUMENTS_UNKNOWN,       /* Traversal is not looked for. */
    RAY_ARGUMENTS_UP_TO_26_2,    /* They end with the stack's base. */
    RAY_ARGUMENTS_WITH_CS_STATE, /* One more follows that. */
};

/* For a release of Mesa, as VkPhysicalDeviceProperties.driverVersion gives it. */
enum ray_arguments ray_arguments_of_radv(uint32_t major, uint32_t minor, uint32_t patch);

/* RADV keeps all shaders in the 32-bit window, whose upper address bits are `window`. */
static inline uint64_t shader_address(uint32_t low, uint32_t window)
{
    return (uint64_t)window << 32 | low;
}

static inline bool hardware_stage_is_merged(enum gfx_level level, enum hardware_stage stage)
{
    return level >= GFX9 && (stage == HARDWARE_STAGE_HS || stage == HARDWARE_STAGE_GS);
}
