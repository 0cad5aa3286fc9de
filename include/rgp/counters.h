/* SPDX-License-Identifier: MIT */
/* The figures of the counter chunk: those that RADV writes, under its names. */
#pragma once

#include <stdbool.h>

#include "rgp/format.h"

/* In the file's order. */
enum rgp_counter {
    RGP_COUNTER_INSTRUCTION_CACHE_HIT,
    RGP_COUNTER_SCALAR_CACHE_HIT,
    RGP_COUNTER_L0_CACHE_HIT,
    RGP_COUNTER_L1_CACHE_HIT, /* not on GFX12 */
    RGP_COUNTER_L2_CACHE_HIT,
    RGP_COUNTER_LDS_BANK_CONFLICT,
    RGP_COUNTER_FETCHED,
    RGP_COUNTER_WRITTEN,
    RGP_COUNTER_VIDEO_MEMORY,
    RGP_COUNTER_PCIE,
    RGP_COUNTER_MEMORY_UNIT_BUSY,
    RGP_COUNTER_MEMORY_UNIT_STALLED,
    RGP_COUNTER_WRITE_UNIT_STALLED, /* from GFX12 */
    RGP_COUNTER_RAY_BOX_TESTS,      /* from GFX10.3, as is the next */
    RGP_COUNTER_RAY_TRIANGLE_TESTS,
    RGP_COUNTER_COUNT,
};

/* A percentage has components, the counts that it is made of. */
enum rgp_counter_form {
    RGP_FORM_AMOUNT,     /* none */
    RGP_FORM_HIT_RATE,   /* requests, hits and misses */
    RGP_FORM_TIME_SHARE, /* the GPU's busy cycles, and its own */
};

#define RGP_MAX_COMPONENTS 3

struct rgp_counter_info {
    const char *name; /* in the file */
    const char *key;  /* ours, with the unit: "l2_hit_percent" */
    const char *description;
    enum rgp_counter_form form;
    enum rgp_counter_unit unit;
};

extern const struct rgp_counter_info rgp_counter_infos[RGP_COUNTER_COUNT];

static inline unsigned rgp_counter_component_count(enum rgp_counter counter)
{
    enum rgp_counter_form form = rgp_counter_infos[counter].form;
    return form == RGP_FORM_HIT_RATE ? 3 : form == RGP_FORM_TIME_SHARE ? 2 : 0;
}

/* A parsed chunk. Its arrays point into the file and are not aligned. Each has `sample_count`
 * items.
 */
struct rgp_counter_series {
    size_t sample_count; /* 0 if the file has no counters */
    uint32_t interval;
    bool is_foreign;           /* another program wrote it: it lacks our descriptions */
    const uint8_t *timestamps; /* uint64_t */
    struct {
        const uint8_t *values; /* double; NULL if the file lacks the counter */
        const uint8_t *components[RGP_MAX_COMPONENTS];
    } counters[RGP_COUNTER_COUNT];
};
