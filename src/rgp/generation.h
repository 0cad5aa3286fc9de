/* SPDX-License-Identifier: MIT */
/* The three numbers by which a file names a GPU generation (Mesa's ac_rgp.c). */
#pragma once

#include "rgp/format.h"
#include "sqtt/chip.h"

struct rgp_generation {
    enum rgp_gfxip gfxip;
    uint32_t token_version;
    uint32_t elf_machine; /* LLVM's EF_AMDGPU_MACH_* of the generation's first chip */
};

static const struct rgp_generation rgp_generations[GFX_LEVEL_COUNT] = {
    [GFX8] = {RGP_GFXIP_8, 0x5, 0x28},   [GFX9] = {RGP_GFXIP_9, 0x6, 0x2c},
    [GFX10] = {RGP_GFXIP_10, 0x7, 0x33}, [GFX10_3] = {RGP_GFXIP_10_3, 0x7, 0x36},
    [GFX11] = {RGP_GFXIP_11, 0xb, 0x41}, [GFX11_5] = {RGP_GFXIP_11_5, 0xb, 0x43},
    [GFX12] = {RGP_GFXIP_12, 0xc, 0x4e},
};
