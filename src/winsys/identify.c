/* SPDX-License-Identifier: MIT */
/* From the kernel's description of a GPU to struct chip. What the kernel does not tell is as Mesa
 * 26.1 has it (ac_gpu_info.c, amdgpu_asic_addr.h). */
#include <errno.h>

#include "internal.h"
#include "util/io.h"

#define KIB 1024u
#define MIB (1024u * KIB)

/* The kernel's struct drm_amdgpu_info_device, whose end older headers lack. A kernel that lacks it
 * too leaves it zero. */
struct device_info {
    union {
        struct drm_amdgpu_info_device known;
        struct {
            char head[offsetof(struct drm_amdgpu_info_device, tcc_disabled_mask) + 8];
            uint64_t min_engine_clock, min_memory_clock;
            uint32_t vector_cache_kib, sqcs_per_wgp, scalar_cache_kib, instruction_cache_kib;
            uint32_t gl1_cache_kib, l2_cache_kib;
            uint64_t mall_bytes;
            uint32_t enabled_rbs_high;
        };
    };
};

enum trait {
    EIGHT_WAVES = 1 << 0,
    FIXED_SGPRS = 1 << 1,
    MORE_VGPRS = 1 << 2,
    DOUBLE_MALL = 1 << 3,
    NO_FINISH_DONE = 1 << 4,           /* PAL never trusts it on these, */
    NO_FINISH_DONE_HARVESTED = 1 << 5, /* and Mesa not on this one if it lacks a render backend. */
    NO_COMPUTE_RING = 1 << 6,
    NO_CONCURRENT_FLUSH = 1 << 7, /* Nor has any GFX8; see amdgpu_vm_manager_init. */
};

struct model {
    const char *name;
    uint8_t family, first_revision, end_revision;
    enum gfx_level level;
    uint32_t l2_block_kib; /* 0: the kernel knows the sizes of the caches */
    unsigned traits;
};

static const struct model models[] = {
    {"ICELAND", 0x82, 0x01, 0x14, GFX8, 128, FIXED_SGPRS},
    {"TONGA", 0x82, 0x14, 0x28, GFX8, 64, FIXED_SGPRS},
    {"FIJI", 0x82, 0x3c, 0x50, GFX8, 128},
    {"POLARIS10", 0x82, 0x50, 0x5a, GFX8, 256, EIGHT_WAVES},
    {"POLARIS11", 0x82, 0x5a, 0x64, GFX8, 256, EIGHT_WAVES},
    {"POLARIS12", 0x82, 0x64, 0x6e, GFX8, 128, EIGHT_WAVES},
    {"VEGAM", 0x82, 0x6e, 0xff, GFX8, 128, EIGHT_WAVES},
    {"CARRIZO", 0x87, 0x01, 0x21, GFX8, 128},
    {"STONEY", 0x87, 0x61, 0xff, GFX8, 64},
    {"VEGA10", 0x8d, 0x01, 0x14, GFX9, 256},
    {"VEGA12", 0x8d, 0x14, 0x28, GFX9, 256},
    {"VEGA20", 0x8d, 0x28, 0x31, GFX9, 256},
    {"RAVEN", 0x8e, 0x01, 0x81, GFX9, 256},
    {"RAVEN2", 0x8e, 0x81, 0x90, GFX9, 64},
    {"RENOIR", 0x8e, 0x91, 0xff, GFX9, 256},
    {"NAVI10", 0x8f, 0x01, 0x0a, GFX10, 256, NO_CONCURRENT_FLUSH},
    {"NAVI12", 0x8f, 0x0a, 0x14, GFX10, 256},
    {"NAVI14", 0x8f, 0x14, 0x28, GFX10, 256, NO_CONCURRENT_FLUSH},
    {"GFX1013", 0x8f, 0x82, 0x86, GFX10, 256, NO_COMPUTE_RING},
    {"NAVI21", 0x8f, 0x28, 0x32, GFX10_3, 256, DOUBLE_MALL},
    {"NAVI22", 0x8f, 0x32, 0x3c, GFX10_3, 256, DOUBLE_MALL},
    {"NAVI23", 0x8f, 0x3c, 0x46, GFX10_3, 256, NO_FINISH_DONE},
    {"NAVI24", 0x8f, 0x46, 0x50, GFX10_3, 256, NO_FINISH_DONE},
    {"VANGOGH", 0x90, 0x01, 0xff, GFX10_3, 256, NO_FINISH_DONE_HARVESTED},
    {"REMBRANDT", 0x92, 0x01, 0xff, GFX10_3, 512, NO_FINISH_DONE},
    {"RAPHAEL_MENDOCINO", 0x95, 0x01, 0xff, GFX10_3, 128},
    {"RAPHAEL_MENDOCINO", 0x97, 0x01, 0xff, GFX10_3, 128},
    {"NAVI31", 0x91, 0x01, 0x10, GFX11, 0, MORE_VGPRS},
    {"NAVI32", 0x91, 0x20, 0xff, GFX11, 0, MORE_VGPRS},
    {"NAVI33", 0x91, 0x10, 0x20, GFX11, 256}, /* Its firmware reports no MALL. */
    {"PHOENIX", 0x94, 0x01, 0x80, GFX11},
    {"PHOENIX2", 0x94, 0x80, 0xc0, GFX11},
    {"PHOENIX", 0x94, 0xc0, 0xf0, GFX11},
    {"PHOENIX2", 0x94, 0xf0, 0xff, GFX11},
    {"STRIX1", 0x96, 0x01, 0x40, GFX11_5},
    {"KRACKAN1", 0x96, 0x40, 0x50, GFX11_5},
    {"GFX1153", 0x96, 0x50, 0xc0, GFX11_5},
    {"STRIX_HALO", 0x96, 0xc0, 0xd0, GFX11_5, 0, MORE_VGPRS},
    {"GFX1156", 0x96, 0xd0, 0xff, GFX11_5}, /* GC 11.5.6 in the kernel's soc21.c */
    /* These two are as RADV 26.2 names and describes them. */
    {"GFX1170", 0x9a, 0x01, 0x40, GFX11_7},
    {"GFX1171", 0x9a, 0x40, 0x80, GFX11_7},
    {"GFX1200", 0x98, 0x40, 0x50, GFX12, 0, MORE_VGPRS},
    {"GFX1201", 0x98, 0x50, 0xff, GFX12, 0, MORE_VGPRS},
};

static const struct model *find_model(const struct drm_amdgpu_info_device *info)
{
    for (const struct model *model = models; model < models + ARRAY_LENGTH(models); model++) {
        if (info->family == model->family && info->external_rev >= model->first_revision &&
            info->external_rev < model->end_revision)
            return model;
    }
    return NULL;
}

/* False if the kernel's figures describe no chip that we could program. */
static bool fill_engines(struct chip *chip, const struct drm_amdgpu_info_device *info)
{
    chip->engine_count = info->num_shader_engines;
    chip->arrays_per_engine = info->num_shader_arrays_per_engine;
    if (chip->engine_count > CHIP_MAX_ENGINES || chip->arrays_per_engine > CHIP_MAX_ARRAYS)
        return false;

    uint32_t cu_count = 0;
    for (uint32_t engine = 0; engine < chip->engine_count; engine++) {
        for (uint32_t array = 0; array < chip->arrays_per_engine; array++) {
            /* The kernel's table has four rows; further engines continue to the right. */
            uint32_t mask = info->cu_bitmap[engine % 4][engine / 4 * 2 + array];
            chip->cu_mask[engine][array] = mask;
            cu_count += (uint32_t)__builtin_popcount(mask);
        }
    }
    uint32_t arrays = chip_working_engine_count(chip) * chip->arrays_per_engine;
    if (arrays == 0)
        return false;
    uint32_t group = chip->level >= GFX10 ? 2 : 1;
    chip->cus_per_engine = cu_count / (arrays * group) * group * chip->arrays_per_engine;
    return true;
}

static void fill_compute_unit(struct chip *chip, const struct model *model,
                              const struct drm_amdgpu_info_device *info)
{
    if (chip->level >= GFX10) {
        chip->simds_per_cu = 2;
        chip->waves_per_simd = chip->level == GFX10 ? 20 : 16;
        chip->sgpr_granularity = 108;
        chip->sgprs_per_simd = chip->sgpr_granularity * chip->waves_per_simd;
        chip->vgprs_per_simd = model->traits & MORE_VGPRS ? 768 : 512;
    } else {
        chip->simds_per_cu = 4;
        chip->waves_per_simd = model->traits & EIGHT_WAVES ? 8 : 10;
        chip->sgpr_granularity = model->traits & FIXED_SGPRS ? 96 : 16;
        chip->sgprs_per_simd = 800;
        chip->vgprs_per_simd = 256;
    }
    /* From GFX10 the kernel counts for wave32. */
    if (info->num_shader_visible_vgprs)
        chip->vgprs_per_simd = info->num_shader_visible_vgprs / (chip->level >= GFX10 ? 2 : 1);
    chip->vgpr_granularity = chip->level >= GFX10_3 ? chip->vgprs_per_simd / 64 : 4;
    chip->lds_bytes = 64 * KIB;
    chip->lds_granularity_bytes = chip->level >= GFX10_3 ? 1024 : 512;
}

static void fill_caches(struct chip *chip, const struct model *model,
                        const struct device_info *info)
{
    uint64_t slices = (UINT64_C(1) << info->known.num_tcc_blocks % 64) - 1;
    chip->l2_slice_mask = (uint32_t)(slices & ~info->known.tcc_disabled_mask);
    chip->instruction_cache_bytes = info->instruction_cache_kib * KIB;
    chip->scalar_cache_bytes = info->scalar_cache_kib * KIB;
    if (!model->l2_block_kib) {
        chip->vector_cache_bytes = info->vector_cache_kib * KIB;
        chip->gl1_cache_bytes = info->gl1_cache_kib * KIB;
        chip->l2_cache_bytes = info->l2_cache_kib * KIB;
        chip->mall_cache_bytes = (uint32_t)align_up(info->mall_bytes, (uint64_t)MIB);
        return;
    }

    uint32_t blocks = info->known.num_tcc_blocks;
    if (chip->level >= GFX10)
        blocks -= (uint32_t)__builtin_popcountll(info->known.tcc_disabled_mask);
    chip->vector_cache_bytes = (chip->level >= GFX11 ? 32 : 16) * KIB;
    chip->gl1_cache_bytes = (chip->level >= GFX11 ? 256 : 128) * KIB;
    chip->l2_cache_bytes = blocks * model->l2_block_kib * KIB;
    if (chip->level >= GFX10_3 && chip->discrete)
        chip->mall_cache_bytes = blocks * (model->traits & DOUBLE_MALL ? 8 : 4) * MIB;
}

/* With it on, Linux 6.12 runs every process on the reserved VMID (amdgpu_vmid_uses_reserved), and a
 * trace would write through other processes' page tables. Linux 6.15 ended that. */
static bool isolation_shares_vmid(const struct winsys_device *device)
{
    const uint32_t linux_6_16 = 64; /* The first interface version that implies the change. */
    char path[96], level[8];
    return device->drm_minor < linux_6_16 &&
           device_sysfs_path(device, "enforce_isolation", path, sizeof(path)) &&
           read_text_file(path, level, sizeof(level)) == 0 && level[0] >= '1' && level[0] <= '9';
}

int winsys_device_identify(const struct winsys_device *device, struct chip *chip,
                           struct winsys_refusal *refusal)
{
    struct device_info all = {0};
    const struct drm_amdgpu_info_device *info = &all.known;
    struct drm_amdgpu_memory_info memory = {0};
    if (amdgpu_query_info(device->handle, AMDGPU_INFO_DEV_INFO, sizeof(all), &all) ||
        amdgpu_query_info(device->handle, AMDGPU_INFO_MEMORY, sizeof(memory), &memory))
        return refuse(refusal, WINSYS_NO_CHIP_INFO, -EIO, NULL);

    if (info->family < AMDGPU_FAMILY_VI)
        return refuse(refusal, WINSYS_OLD_CHIP, -ENOTSUP, NULL);
    const struct model *model = find_model(info);
    if (!model) {
        *refusal = (struct winsys_refusal){.numbers = {info->family, info->external_rev}};
        return refuse(refusal, WINSYS_UNKNOWN_CHIP, -ENOTSUP, NULL);
    }

    int enabled_rbs =
        __builtin_popcount(info->enabled_rb_pipes_mask) + __builtin_popcount(all.enabled_rbs_high);
    bool harvested = (uint32_t)enabled_rbs != info->num_rb_pipes;
    *chip = (struct chip){
        .name = model->name,
        .level = model->level,
        .device_id = info->device_id,
        .revision_id = info->pci_rev,
        .discrete = !(info->ids_flags & AMDGPU_IDS_FLAGS_FUSION),
        .max_shader_clock_mhz = (uint32_t)(info->max_engine_clock / 1000),
        .max_memory_clock_mhz = (uint32_t)(info->max_memory_clock / 1000),
        .min_shader_clock_mhz = (uint32_t)(all.min_engine_clock / 1000),
        .min_memory_clock_mhz = (uint32_t)(all.min_memory_clock / 1000),
        .timestamp_clock_khz = info->gpu_counter_freq,
        .memory = info->vram_type <= CHIP_MEMORY_LPDDR5 ? (enum chip_memory)info->vram_type
                                                        : CHIP_MEMORY_UNKNOWN,
        .memory_bus_bits = info->vram_bit_width,
        /* The kernel leaves out what the firmware keeps. */
        .vram_bytes = align_up(memory.vram.total_heap_size, UINT64_C(256) << 20),
        .finish_done_is_broken = (model->traits & NO_FINISH_DONE) ||
                                 (model->traits & NO_FINISH_DONE_HARVESTED && harvested),
        .compute_ring_is_broken = model->traits & NO_COMPUTE_RING,
        .vmid_excludes_gangs = model->level == GFX8 || (model->traits & NO_CONCURRENT_FLUSH),
    };
    if (!fill_engines(chip, info)) {
        *refusal =
            (struct winsys_refusal){.numbers = {chip->engine_count, chip->arrays_per_engine}};
        return refuse(refusal, WINSYS_ODD_ENGINES, -ENOTSUP, chip->name);
    }
    fill_compute_unit(chip, model, info);
    fill_caches(chip, model, &all);

    if (isolation_shares_vmid(device))
        return refuse(refusal, WINSYS_ISOLATION, -ENOTSUP, NULL);
    return 0;
}
