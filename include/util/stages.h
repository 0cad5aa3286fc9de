/* SPDX-License-Identifier: MIT */
/* Shader stages, as the API and as AMD's hardware name them. */
#pragma once

/* In the order of the CSV's columns. Ray generation counts as compute. */
enum shader_stage {
    SHADER_STAGE_VERTEX,
    SHADER_STAGE_TESS_CONTROL,
    SHADER_STAGE_TESS_EVALUATION,
    SHADER_STAGE_GEOMETRY,
    SHADER_STAGE_FRAGMENT,
    SHADER_STAGE_COMPUTE,
    SHADER_STAGE_MESH,
    SHADER_STAGE_TASK,
    SHADER_STAGE_COUNT,
};

/* From GFX9, LS is merged into HS and ES into GS. NGG and mesh shaders are GS, and task shaders
 * CS. */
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
