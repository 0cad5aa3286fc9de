/* SPDX-License-Identifier: MIT */
/* Plain facts about an AMD GPU. src/winsys fills them from the kernel's answers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In order, so that generations can be compared. */
enum gfx_level {
    GFX8,
    GFX9,
    GFX10,
    GFX10_3,
    GFX11,
    GFX11_5,
    GFX11_7,
    GFX12,
};
#define GFX_LEVEL_COUNT (GFX12 + 1)

/* The kernel describes at most eight shader engines, of two shader arrays each. */
#define CHIP_MAX_ENGINES 8
#define CHIP_MAX_ARRAYS 2

/* Numbered as the kernel's AMDGPU_VRAM_TYPE_*. */
enum chip_memory {
    CHIP_MEMORY_UNKNOWN,
    CHIP_MEMORY_GDDR1,
    CHIP_MEMORY_DDR2,
    CHIP_MEMORY_GDDR3,
    CHIP_MEMORY_GDDR4,
    CHIP_MEMORY_GDDR5,
    CHIP_MEMORY_HBM,
    CHIP_MEMORY_DDR3,
    CHIP_MEMORY_DDR4,
    CHIP_MEMORY_GDDR6,
    CHIP_MEMORY_DDR5,
    CHIP_MEMORY_LPDDR4,
    CHIP_MEMORY_LPDDR5,
};

struct chip {
    const char *name; /* As Mesa spells it: "NAVI21". Static. */
    enum gfx_level level;
    uint32_t device_id, revision_id; /* PCI */
    bool discrete;

    /* Fused-off engines are counted, and have empty masks. */
    uint32_t engine_count, arrays_per_engine;
    uint32_t cu_mask[CHIP_MAX_ENGINES][CHIP_MAX_ARRAYS];
    uint32_t cus_per_engine; /* Working compute units that every working engine has at least. */

    uint32_t simds_per_cu, waves_per_simd;
    uint32_t vgprs_per_simd, vgpr_granularity; /* Counted for wave64. */
    uint32_t sgprs_per_simd, sgpr_granularity;
    uint32_t lds_bytes, lds_granularity_bytes;

    uint32_t max_shader_clock_mhz, max_memory_clock_mhz, timestamp_clock_khz;
    uint32_t min_shader_clock_mhz, min_memory_clock_mhz; /* 0 before Linux 6.3. */
    enum chip_memory memory;
    uint32_t memory_bus_bits;
    uint64_t vram_bytes;
    uint32_t vector_cache_bytes; /* Per compute unit; RGP calls it L1. */
    uint32_t gl1_cache_bytes, l2_cache_bytes, mall_cache_bytes;
    uint32_t l2_slice_mask; /* A bit for each that works. */
    uint32_t instruction_cache_bytes, scalar_cache_bytes;

    bool finish_done_is_broken; /* A trace's stop must wait for idle instead of polling. */
    bool compute_ring_is_broken;
    bool vmid_excludes_gangs; /* With a VMID reserved, the kernel refuses a job of several rings. */
};

/* "GFX10.3" */
const char *gfx_level_name(enum gfx_level level);
/* 10 for GFX10.3. */
unsigned gfx_level_major(enum gfx_level level);

static inline bool chip_engine_works(const struct chip *chip, uint32_t engine)
{
    return chip->cu_mask[engine][0] != 0;
}

uint32_t chip_working_engine_count(const struct chip *chip);

/* The unit of a working engine whose instructions are traced: a compute unit up to GFX9, then a
 * workgroup processor. */
uint32_t chip_traced_unit(const struct chip *chip, uint32_t engine);
