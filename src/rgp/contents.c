/* SPDX-License-Identifier: MIT */
#include "rgp/contents.h"

const char *rgp_hardware_stage_name(enum hardware_stage stage)
{
    static const char *const names[HARDWARE_STAGE_COUNT] = {
        [HARDWARE_STAGE_VS] = "vs", [HARDWARE_STAGE_LS] = "ls", [HARDWARE_STAGE_HS] = "hs",
        [HARDWARE_STAGE_ES] = "es", [HARDWARE_STAGE_GS] = "gs", [HARDWARE_STAGE_PS] = "ps",
        [HARDWARE_STAGE_CS] = "cs",
    };
    return names[stage];
}

const char *rgp_api_stage_name(enum shader_stage stage)
{
    static const char *const names[SHADER_STAGE_COUNT] = {
        [SHADER_STAGE_VERTEX] = "vertex",
        [SHADER_STAGE_TESS_CONTROL] = "hull",
        [SHADER_STAGE_TESS_EVALUATION] = "domain",
        [SHADER_STAGE_GEOMETRY] = "geometry",
        [SHADER_STAGE_FRAGMENT] = "pixel",
        [SHADER_STAGE_COMPUTE] = "compute",
        [SHADER_STAGE_TASK] = "task",
        [SHADER_STAGE_MESH] = "mesh",
    };
    return names[stage];
}
