/* SPDX-License-Identifier: MIT */
#include "chip.h"

#include "options.h"

#include <stddef.h>
#include <string.h>

struct chip chip;

/* Families and revisions are those of Mesa's amdgpu_asic_addr.h. */
enum {
    FAMILY_VI = 130,
    FAMILY_VEGA = 141,
    FAMILY_NAVI = 143,
    FAMILY_VANGOGH = 144,
    FAMILY_NAVI3 = 145,
    FAMILY_REMBRANDT = 146,
    FAMILY_PHOENIX = 148,
    FAMILY_STRIX = 150,
    FAMILY_NAVI4 = 152,
    FAMILY_GC_11_7 = 154,
    REVISION_NAVI21 = 0x28,
};

static enum generation find_generation(uint32_t family, uint32_t revision)
{
    switch (family) {
    case FAMILY_NAVI:
        return revision < REVISION_NAVI21 ? GFX10 : GFX10_3;
    case FAMILY_NAVI3:
    case FAMILY_PHOENIX:
        return GFX11;
    case FAMILY_STRIX:
    case FAMILY_GC_11_7:
        return GFX11_5;
    case FAMILY_NAVI4:
        return GFX12;
    default:
        if (family > FAMILY_NAVI)
            return GFX10_3;
        return family >= FAMILY_VEGA ? GFX9 : family >= FAMILY_VI ? GFX8 : GFX6;
    }
}

void chip_alter(struct drm_amdgpu_info_device *device)
{
    if (options.harvest_rb)
        device->enabled_rb_pipes_mask &= ~(1u << (device->num_rb_pipes - 1));
    if (options.gc_11_7) {
        device->family = FAMILY_GC_11_7;
        device->external_rev = (uint32_t)options.gc_11_7;
    }
}

void chip_alter_ip(uint32_t type, struct drm_amdgpu_info_hw_ip *ip)
{
    if (!options.gc_11_7 || (type != AMDGPU_HW_IP_GFX && type != AMDGPU_HW_IP_COMPUTE))
        return;
    ip->hw_ip_version_minor = 7;
    /* Older headers call this field padding. */
    const uint32_t ip_discovery_version = 0x0b0700;
    size_t offset = offsetof(struct drm_amdgpu_info_hw_ip, available_rings) + sizeof(uint32_t);
    memcpy((char *)ip + offset, &ip_discovery_version, sizeof(ip_discovery_version));
}

void chip_identify(const struct drm_amdgpu_info_device *device)
{
    enum generation generation = find_generation(device->family, device->external_rev);
    chip = (struct chip){
        .generation = generation,
        .engine_count = device->num_shader_engines,
        .back_ends = device->enabled_rb_pipes_mask,
        .l2_slices =
            (uint32_t)(((UINT64_C(1) << device->num_tcc_blocks) - 1) & ~device->tcc_disabled_mask),
        .timestamp_khz = device->gpu_counter_freq,
        .shader_mhz = (uint32_t)(device->max_engine_clock / 1000),
        .memory_mhz = (uint32_t)(device->max_memory_clock / 1000),
        .finish_done_is_broken = options.harvest_rb && (device->family == FAMILY_VANGOGH ||
                                                        device->family == FAMILY_REMBRANDT),
        .refuses_gang_with_vmid = generation < GFX9 || generation == GFX10,
    };
    /* The kernel folds engines 4 and up into the bitmap's third and fourth columns. */
    for (unsigned engine = 0; engine < chip.engine_count; engine++) {
        for (unsigned array = 0; array < 2; array++)
            chip.cus[engine][array] = device->cu_bitmap[engine % 4][engine / 4 * 2 + array];
        if (device->cu_bitmap[engine % 4][engine < 4 ? 0 : 2])
            chip.working_engines |= 1u << engine;
    }
}

uint32_t chip_shader_mhz(uint32_t pstate)
{
    uint32_t peak = chip.shader_mhz ? chip.shader_mhz : 1300; /* Some dumps lack it. */
    switch (pstate) {
    case AMDGPU_CTX_STABLE_PSTATE_PEAK:
        return peak;
    case AMDGPU_CTX_STABLE_PSTATE_STANDARD:
        return peak * 3 / 4;
    default:
        return peak / 4;
    }
}

uint64_t chip_timestamp(uint64_t ns)
{
    return ns / 1000000 * chip.timestamp_khz + ns % 1000000 * chip.timestamp_khz / 1000000;
}
