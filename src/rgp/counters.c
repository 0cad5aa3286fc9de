/* SPDX-License-Identifier: MIT */
#include "rgp/counters.h"

/* The names are spelled exactly as in Mesa's ac_spm.c, "unity" too: readers go by them.
 * The description of the fetch size tells our files from RADV's, so it must stay as it is. */
/* clang-format off */
const struct rgp_counter_info rgp_counter_infos[RGP_COUNTER_COUNT] = {
    [RGP_COUNTER_INSTRUCTION_CACHE_HIT] = {
        .name = "Instruction cache hit", .key = "instruction_hit_percent",
        .form = RGP_FORM_HIT_RATE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of fetches of shader code that the instruction cache served.",
    },
    [RGP_COUNTER_SCALAR_CACHE_HIT] = {
        .name = "Scalar cache hit", .key = "scalar_hit_percent",
        .form = RGP_FORM_HIT_RATE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of scalar loads, which are the same for a whole wave, that "
                       "the scalar cache served.",
    },
    [RGP_COUNTER_L0_CACHE_HIT] = {
        .name = "L0 cache hit", .key = "l0_hit_percent",
        .form = RGP_FORM_HIT_RATE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of vector memory requests that a compute unit's own cache "
                       "served.",
    },
    [RGP_COUNTER_L1_CACHE_HIT] = {
        .name = "L1 cache hit", .key = "l1_hit_percent",
        .form = RGP_FORM_HIT_RATE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of requests that a shader array's cache served.",
    },
    [RGP_COUNTER_L2_CACHE_HIT] = {
        .name = "L2 cache hit", .key = "l2_hit_percent",
        .form = RGP_FORM_HIT_RATE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of requests that the cache of the whole GPU served.",
    },
    [RGP_COUNTER_LDS_BANK_CONFLICT] = {
        .name = "LDS Bank Conflict", .key = "lds_conflict_percent",
        .form = RGP_FORM_TIME_SHARE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of the GPU's busy time that the average SIMD lost to bank "
                       "conflicts in LDS.",
    },
    [RGP_COUNTER_FETCHED] = {
        .name = "Fetch size", .key = "fetched_bytes",
        .form = RGP_FORM_AMOUNT, .unit = RGP_UNIT_BYTES,
        .description = "What L2 read from memory.",
    },
    [RGP_COUNTER_WRITTEN] = {
        .name = "Write size", .key = "written_bytes",
        .form = RGP_FORM_AMOUNT, .unit = RGP_UNIT_BYTES,
        .description = "What L2 wrote to memory, the trace itself included.",
    },
    [RGP_COUNTER_VIDEO_MEMORY] = {
        .name = "Local video memory bytes", .key = "video_memory_bytes",
        .form = RGP_FORM_AMOUNT, .unit = RGP_UNIT_BYTES,
        .description = "What went to and from video memory or the Infinity Cache.",
    },
    [RGP_COUNTER_PCIE] = {
        .name = "PCIe bytes", .key = "pcie_bytes",
        .form = RGP_FORM_AMOUNT, .unit = RGP_UNIT_BYTES,
        .description = "What crossed the PCIe bus in either direction.",
    },
    [RGP_COUNTER_MEMORY_UNIT_BUSY] = {
        .name = "Memory unity busy", .key = "memory_busy_percent",
        .form = RGP_FORM_TIME_SHARE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of the GPU's busy time for which the busiest vector memory "
                       "unit worked or stalled.",
    },
    [RGP_COUNTER_MEMORY_UNIT_STALLED] = {
        .name = "Memory unit stalled", .key = "memory_stalled_percent",
        .form = RGP_FORM_TIME_SHARE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of the GPU's busy time for which the most stalled vector "
                       "memory unit waited.",
    },
    [RGP_COUNTER_WRITE_UNIT_STALLED] = {
        .name = "WriteUnitStalled", .key = "write_stalled_percent",
        .form = RGP_FORM_TIME_SHARE, .unit = RGP_UNIT_PERCENT,
        .description = "The share of the GPU's busy time for which the most stalled slice of L2 "
                       "could not write.",
    },
    [RGP_COUNTER_RAY_BOX_TESTS] = {
        .name = "Ray-box tests", .key = "ray_box_tests",
        .form = RGP_FORM_AMOUNT, .unit = RGP_UNIT_ITEMS,
        .description = "How often a ray was tested against a node's boxes.",
    },
    [RGP_COUNTER_RAY_TRIANGLE_TESTS] = {
        .name = "Ray-triangle tests", .key = "ray_triangle_tests",
        .form = RGP_FORM_AMOUNT, .unit = RGP_UNIT_ITEMS,
        .description = "How often a ray was tested against a triangle.",
    },
};
/* clang-format on */
