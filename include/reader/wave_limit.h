/* SPDX-License-Identifier: MIT */
/* How many waves of a shader fit on one SIMD, and which resource allows no more. */
#pragma once

#include "reader/hotspots.h"
#include "rgp/reader.h"

enum wave_resource {
    WAVE_RESOURCE_SLOTS, /* The SIMD has no room for more waves of any shader. */
    WAVE_RESOURCE_VGPRS,
    WAVE_RESOURCE_SGPRS,
    WAVE_RESOURCE_LDS,
};

struct wave_limit {
    uint32_t waves; /* 0 if the file does not say enough */
    enum wave_resource resource;
    bool ignores_lds; /* It uses LDS, but its workgroup's size is unknown: fewer waves may fit. */
};

/* `workgroup_invocations` is the shader's pipeline's, or 0 if that is not known. */
struct wave_limit wave_limit_of(const struct rgp_file *file, const struct hotspot_shader *shader,
                                uint32_t workgroup_invocations);
