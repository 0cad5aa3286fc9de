/* SPDX-License-Identifier: MIT */
/* The rules are those of radv_get_max_waves() in Mesa 26, for a workgroup on one compute unit. */
#include "reader/wave_limit.h"

#include <sys/param.h>

#define LDS_BYTES_PER_CU 65536u
#define SGPR_GRANULE 16u

static void lower_to(struct wave_limit *limit, uint64_t waves, enum wave_resource resource)
{
    if (waves < limit->waves) {
        limit->waves = (uint32_t)waves;
        limit->resource = resource;
    }
}

/* How many allocations of `size`, made in whole granules, fit in `capacity`. */
static uint64_t count_fitting(uint64_t capacity, uint64_t size, uint64_t granule)
{
    return size ? capacity / roundup(size, granule) : UINT32_MAX;
}

struct wave_limit wave_limit_of(const struct rgp_file *file, const struct hotspot_shader *shader,
                                uint32_t workgroup_invocations)
{
    const struct rgp_shader_resources *resources = &shader->resources;
    const struct rgp_asic_info *asic = &file->asic;
    enum gfx_level level = file->gfx_level;
    uint32_t wave_size = resources->wave_size;
    if ((wave_size != 32 && wave_size != 64) || asic->simds_per_cu == 0)
        return (struct wave_limit){0};
    struct wave_limit limit = {.waves = asic->waves_per_simd, .resource = WAVE_RESOURCE_SLOTS};

    /* From GFX10 the file counts registers for wave32, which has twice as many as wave64. */
    uint64_t wave64_vgprs = asic->vgprs_per_simd / (level >= GFX10 ? 2 : 1), scale = 64 / wave_size;
    uint64_t granule = level >= GFX10_3 ? MAX(wave64_vgprs / 64, 1) : 4;
    lower_to(&limit, count_fitting(wave64_vgprs * scale, resources->vgprs, granule * scale),
             WAVE_RESOURCE_VGPRS);
    if (level < GFX10)
        lower_to(&limit, count_fitting(asic->sgprs_per_simd, resources->sgprs, SGPR_GRANULE),
                 WAVE_RESOURCE_SGPRS);

    /* Each pixel wave has its LDS to itself. Of the other stages, only a compute shader's workgroup
     * is known. */
    if (shader->stage == HARDWARE_STAGE_PS)
        workgroup_invocations = wave_size;
    else if (shader->api_stages != 1u << SHADER_STAGE_COMPUTE)
        workgroup_invocations = 0;
    limit.ignores_lds = resources->lds_bytes > 0 && workgroup_invocations == 0;
    if (workgroup_invocations > 0) {
        uint64_t workgroups =
            count_fitting(LDS_BYTES_PER_CU, resources->lds_bytes, MAX(asic->lds_granularity, 1));
        uint64_t waves_per_cu = workgroups * howmany((uint64_t)workgroup_invocations, wave_size);
        lower_to(&limit, howmany(waves_per_cu, asic->simds_per_cu), WAVE_RESOURCE_LDS);
    }
    return limit;
}
