/* SPDX-License-Identifier: MIT */
#include "rgp/contents.h"

const char *rgp_hardware_stage_name(enum rgp_hardware_stage stage)
{
    static const char *const names[RGP_STAGE_COUNT] = {
        [RGP_STAGE_VS] = "vs", [RGP_STAGE_LS] = "ls", [RGP_STAGE_HS] = "hs", [RGP_STAGE_ES] = "es",
        [RGP_STAGE_GS] = "gs", [RGP_STAGE_PS] = "ps", [RGP_STAGE_CS] = "cs",
    };
    return names[stage];
}

const char *rgp_api_stage_name(enum rgp_api_stage stage)
{
    static const char *const names[RGP_API_STAGE_COUNT] = {
        [RGP_API_VERTEX] = "vertex",     [RGP_API_HULL] = "hull",   [RGP_API_DOMAIN] = "domain",
        [RGP_API_GEOMETRY] = "geometry", [RGP_API_PIXEL] = "pixel", [RGP_API_COMPUTE] = "compute",
        [RGP_API_TASK] = "task",         [RGP_API_MESH] = "mesh",
    };
    return names[stage];
}
