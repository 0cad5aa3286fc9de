/* SPDX-License-Identifier: MIT */
/* The shaders that a draw or dispatch launches, as the command stream's registers give them. */
#pragma once

#include <stdint.h>

/* Hardware stages. From GFX9, LS is merged into HS and ES into GS. NGG and mesh shaders are GS,
 * and task shaders CS. */
enum hardware_stage {
    HARDWARE_STAGE_VS,
    HARDWARE_STAGE_LS,
    HARDWARE_STAGE_HS,
    HARDWARE_STAGE_ES,
    HARDWARE_STAGE_GS,
    HARDWARE_STAGE_PS,
    HARDWARE_STAGE_CS,
    HARDWARE_STAGE_COUNT,
};

struct shader_registers {
    uint32_t program;      /* PGM_LO: bits 8 to 39 of the address. */
    uint32_t rsrc1, rsrc2; /* PGM_RSRC1 and 2, whole. */
    uint32_t wave_size;    /* 0, like the other fields, if the stage does not run. */
};

/* It has no padding, so it may be hashed and compared as bytes. */
struct shader_set {
    struct shader_registers stages[HARDWARE_STAGE_COUNT];
    uint32_t stages_enable; /* VGT_SHADER_STAGES_EN, which tells the API stages; 0 for compute. */
    uint32_t scratch_ring;  /* SPI_ or COMPUTE_TMPRING_SIZE: the queue's need, not the shader's. */
};

/* RADV keeps all shaders in the 32-bit window, whose upper address bits are `window`. */
static inline uint64_t shader_address(const struct shader_registers *shader, uint32_t window)
{
    return (uint64_t)window << 32 | (uint32_t)(shader->program << 8);
}
