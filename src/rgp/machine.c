/* SPDX-License-Identifier: MIT */
#include "machine.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "generation.h"
#include "util/clock.h"
#include "util/descriptor.h"

#define HZ_PER_MHZ UINT64_C(1000000)

/* RGP cannot cope with a clock of 0. Mesa then writes these, Van Gogh's peak clocks. */
#define FALLBACK_SHADER_CLOCK_MHZ 1300
#define FALLBACK_MEMORY_CLOCK_MHZ 687

/* The value of a line of /proc/cpuinfo, if it has this key. */
static const char *cpuinfo_value(const char *line, const char *key)
{
    const char *separator = strstr(line, ": ");
    return separator && strncmp(line, key, strlen(key)) == 0 ? separator + 2 : NULL;
}

static ssize_t read_source(void *source, char *data, size_t size)
{
    return read(descriptor_fd(*(struct descriptor *)source), data, size);
}

struct rgp_cpu_info machine_describe_cpu(void)
{
    struct rgp_cpu_info cpu = {
        .vendor = "Unknown",
        .brand = "Unknown",
        .timestamp_hz = NS_PER_SECOND,
        .ram_mib = (uint32_t)((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() >> 20),
    };
    struct descriptor source;
    if (descriptor_open(&source, "/proc/cpuinfo", O_RDONLY) < 0)
        return cpu;
    /* Through our own functions, since stdio would go on using a number that the program took. */
    FILE *file = fopencookie(&source, "r", (cookie_io_functions_t){.read = read_source});

    unsigned long total_mhz = 0, processors = 0;
    char *line = NULL;
    size_t capacity = 0;
    while (file && getline(&line, &capacity, file) > 0) {
        const char *value;
        line[strcspn(line, "\n")] = '\0';
        if ((value = cpuinfo_value(line, "vendor_id"))) {
            snprintf(cpu.vendor, sizeof(cpu.vendor), "%s", value);
        } else if ((value = cpuinfo_value(line, "model name"))) {
            snprintf(cpu.brand, sizeof(cpu.brand), "%s", value);
        } else if ((value = cpuinfo_value(line, "siblings"))) {
            cpu.logical_cores = (uint32_t)strtoul(value, NULL, 10);
        } else if ((value = cpuinfo_value(line, "cpu cores"))) {
            cpu.physical_cores = (uint32_t)strtoul(value, NULL, 10);
        } else if ((value = cpuinfo_value(line, "cpu MHz"))) {
            total_mhz += strtoul(value, NULL, 10);
            processors++;
        }
    }
    free(line);
    if (file)
        fclose(file);
    descriptor_close(&source);
    cpu.clock_mhz = processors ? (uint32_t)(total_mhz / processors) : 0;
    return cpu;
}

static void describe_memory(struct rgp_asic_info *asic, const struct chip *chip)
{
    /* RGP's number for each kind, and its transfers per clock (ac_memory_ops_per_clock). */
    static const struct {
        uint32_t type, ops_per_clock;
    } kinds[] = {
        [CHIP_MEMORY_GDDR1] = {.type = 0x00, .ops_per_clock = 2},
        [CHIP_MEMORY_DDR2] = {.type = 0x02, .ops_per_clock = 2},
        [CHIP_MEMORY_DDR3] = {.type = 0x03, .ops_per_clock = 2},
        [CHIP_MEMORY_DDR4] = {.type = 0x04, .ops_per_clock = 2},
        [CHIP_MEMORY_DDR5] = {.type = 0x05, .ops_per_clock = 4},
        [CHIP_MEMORY_GDDR3] = {.type = 0x10, .ops_per_clock = 2},
        [CHIP_MEMORY_GDDR4] = {.type = 0x11, .ops_per_clock = 2},
        [CHIP_MEMORY_GDDR5] = {.type = 0x12, .ops_per_clock = 4},
        [CHIP_MEMORY_GDDR6] = {.type = 0x13, .ops_per_clock = 16},
        [CHIP_MEMORY_HBM] = {.type = 0x20, .ops_per_clock = 2},
        [CHIP_MEMORY_LPDDR4] = {.type = 0x30, .ops_per_clock = 2},
        [CHIP_MEMORY_LPDDR5] = {.type = 0x31, .ops_per_clock = 4},
    };
    size_t kind = chip->memory < ARRAY_LENGTH(kinds) ? chip->memory : CHIP_MEMORY_UNKNOWN;
    asic->memory_type = kinds[kind].type;
    asic->memory_ops_per_clock = kinds[kind].ops_per_clock;
    asic->vram_size = chip->vram_bytes;
    asic->vram_bus_width = chip->memory_bus_bits;
    asic->l1_cache_size = chip->vector_cache_bytes;
    asic->gl1_cache_size = chip->gl1_cache_bytes;
    asic->l2_cache_size = chip->l2_cache_bytes;
    asic->mall_cache_size = chip->mall_cache_bytes;
    asic->instruction_cache_size = chip->instruction_cache_bytes;
    asic->scalar_cache_size = chip->scalar_cache_bytes;
    asic->lds_size = chip->lds_bytes;
    asic->lds_granularity = chip->lds_granularity_bytes;
}

static uint64_t trace_clock_hz(uint32_t measured_mhz, uint32_t fallback_mhz)
{
    return (measured_mhz ? measured_mhz : fallback_mhz) * HZ_PER_MHZ;
}

struct rgp_asic_info machine_describe_gpu(const struct rgp_capture *capture)
{
    const struct chip *chip = capture->chip;
    /* From GFX10 on, RGP counts vector registers for wave32. */
    const uint32_t vgpr_scale = chip->level >= GFX10 ? 2 : 1;
    struct rgp_asic_info asic = {
        .flags = chip->level >= GFX9 ? RGP_ASIC_PS1_EVENT_TOKENS : RGP_ASIC_PACKER_NUMBERING,
        .trace_shader_clock_hz =
            trace_clock_hz(capture->shader_clock_mhz, FALLBACK_SHADER_CLOCK_MHZ),
        .trace_memory_clock_hz =
            trace_clock_hz(capture->memory_clock_mhz, FALLBACK_MEMORY_CLOCK_MHZ),
        .device_id = chip->device_id,
        .revision_id = chip->revision_id,
        .vgprs_per_simd = chip->vgprs_per_simd * vgpr_scale,
        .sgprs_per_simd = chip->sgprs_per_simd,
        .engines = chip->engine_count,
        .cus_per_engine = chip->cus_per_engine,
        .simds_per_cu = chip->simds_per_cu,
        .waves_per_simd = chip->waves_per_simd,
        .min_vgpr_alloc = chip->vgpr_granularity,
        .vgpr_alloc_granularity = chip->vgpr_granularity * vgpr_scale,
        .min_sgpr_alloc = chip->sgpr_granularity,
        .sgpr_alloc_granularity = chip->sgpr_granularity,
        .hardware_contexts = 8,
        .gpu_type = chip->discrete ? RGP_GPU_DISCRETE : RGP_GPU_INTEGRATED,
        .gfxip = rgp_generations[chip->level].gfxip,
        .primitives_per_clock = (float)(chip->engine_count * (chip->level == GFX10 ? 2 : 1)),
        .timestamp_hz = chip->timestamp_clock_khz * UINT64_C(1000),
        .max_shader_clock_hz = chip->max_shader_clock_mhz * HZ_PER_MHZ,
        .max_memory_clock_hz = chip->max_memory_clock_mhz * HZ_PER_MHZ,
    };
    snprintf(asic.name, sizeof(asic.name), "%s", chip->name);
    describe_memory(&asic, chip);
    for (size_t engine = 0; engine < CHIP_MAX_ENGINES; engine++) {
        for (size_t array = 0; array < CHIP_MAX_ARRAYS; array++)
            asic.cu_mask[engine][array] = (uint16_t)chip->cu_mask[engine][array];
    }
    return asic;
}
