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
    [GFX8] = {.gfxip = RGP_GFXIP_8, .token_version = 0x5, .elf_machine = 0x28},
    [GFX9] = {.gfxip = RGP_GFXIP_9, .token_version = 0x6, .elf_machine = 0x2c},
    [GFX10] = {.gfxip = RGP_GFXIP_10, .token_version = 0x7, .elf_machine = 0x33},
    [GFX10_3] = {.gfxip = RGP_GFXIP_10_3, .token_version = 0x7, .elf_machine = 0x36},
    [GFX11] = {.gfxip = RGP_GFXIP_11, .token_version = 0xb, .elf_machine = 0x41},
    [GFX11_5] = {.gfxip = RGP_GFXIP_11_5, .token_version = 0xb, .elf_machine = 0x43},
    [GFX11_7] = {.gfxip = RGP_GFXIP_11_7, .token_version = 0xb, .elf_machine = 0x5d},
    [GFX12] = {.gfxip = RGP_GFXIP_12, .token_version = 0xc, .elf_machine = 0x4e},
};
