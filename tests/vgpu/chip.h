/* SPDX-License-Identifier: MIT */
/* The chip that Mesa's shim describes. */
#pragma once

#include "base.h"

#include <amdgpu_drm.h>

#define MAX_ENGINES 8

enum generation {
    GFX6, /* Or GFX7: neither is traced. */
    GFX8,
    GFX9,
    GFX10,
    GFX10_3,
    GFX11,
    GFX11_5,
    GFX12,
};

struct chip {
    enum generation generation;
    unsigned engine_count;
    uint32_t working_engines; /* A bit for each that is not fused off. */
    uint32_t cus[MAX_ENGINES][2],
        l2_slices;      /* The same for each CU of a shader array, and of L2. */
    uint32_t back_ends; /* A bit for each enabled render back end. */
    uint32_t timestamp_khz, shader_mhz, memory_mhz;
    bool finish_done_is_broken;
    bool refuses_gang_with_vmid;
};

extern struct chip chip;

/* These apply the options that alter the chip. */
void chip_alter(struct drm_amdgpu_info_device *device);
void chip_alter_ip(uint32_t type, struct drm_amdgpu_info_hw_ip *ip);

void chip_identify(const struct drm_amdgpu_info_device *device);

/* The shader clock at an AMDGPU_CTX_STABLE_PSTATE_*. All but the peak are invented. */
uint32_t chip_shader_mhz(uint32_t pstate);

/* The GPU's clock at a time of CLOCK_MONOTONIC. */
uint64_t chip_timestamp(uint64_t ns);
