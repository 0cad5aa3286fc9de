/* SPDX-License-Identifier: MIT */
/* Which hardware counter counts which event, and where its value lies in a sample. */
#pragma once

#include "sqtt/spm.h"

/* A sample is a segment for the global blocks, and then one for each shader engine. A segment is
 * lines of 16-bit values. */
#define SPM_GLOBAL_SEGMENT CHIP_MAX_ENGINES
#define SPM_LINE_VALUES 16u
#define SPM_LINE_BYTES 32u
#define SPM_MAX_SEGMENT_LINES 48u

enum spm_block {
    SPM_BLOCK_TCP,   /* A CU's vector cache, L0. */
    SPM_BLOCK_SQ,    /* An engine's sequencers; from GFX11 a WGP's. */
    SPM_BLOCK_GL1C,  /* A quarter of a shader array's L1. */
    SPM_BLOCK_GL2C,  /* A slice of L2. */
    SPM_BLOCK_CPF,   /* The command processor's fetcher. */
    SPM_BLOCK_EA,    /* A slice's way to memory. */
    SPM_BLOCK_EA_CP, /* GFX12: the command processor's. */
    SPM_BLOCK_TA,    /* A CU's texture addresser. */
    SPM_BLOCK_TD,    /* Its texture data unit. */
    SPM_BLOCK_COUNT,
};

struct spm_event {
    uint16_t id;      /* PERF_SEL; 0 ends a list. */
    uint8_t quantity; /* An enum spm_quantity, which it adds to */
    uint16_t weight;  /* this many times. */
};

/* A block's events, in the order of its counters. */
const struct spm_event *spm_block_events(enum gfx_level level, enum spm_block block);

/* The first of a block's select registers. */
uint32_t spm_block_selects(enum gfx_level level, enum spm_block block);

/* One copy of a block. */
struct spm_instance {
    uint32_t gfx_index; /* The GRBM_GFX_INDEX that reaches it. */
    uint16_t mux;       /* The mux select of its first counter. */
};

#define SPM_MAX_INSTANCES 32

/* Lists those in a segment that the chip has working, and returns their number. */
size_t spm_block_instances(const struct chip *chip, enum spm_block block, uint32_t segment,
                           struct spm_instance instances[SPM_MAX_INSTANCES]);

/* GFX10's SQ has only 32-bit counters, which take two values each. */
static inline bool spm_block_is_wide(enum gfx_level level, enum spm_block block)
{
    return block == SPM_BLOCK_SQ && level < GFX11;
}

struct spm_value {
    const struct spm_event *event; /* NULL for the timestamp and for padding. */
    uint16_t mux;
    bool is_wide, is_upper_half;
};

struct spm_segment {
    struct spm_value values[SPM_MAX_SEGMENT_LINES * SPM_LINE_VALUES];
};

/* Returns the lines that a segment needs, and fills `segment` unless it is NULL. */
uint32_t spm_lay_out_segment(const struct chip *chip, uint32_t index, struct spm_segment *segment);

struct spm_lines {
    uint32_t total;
    uint32_t longest_engine;
    uint32_t first[SPM_GLOBAL_SEGMENT + 1], count[SPM_GLOBAL_SEGMENT + 1]; /* By segment. */
};

struct spm_lines spm_lay_out_sample(const struct chip *chip);
