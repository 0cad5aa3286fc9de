/* SPDX-License-Identifier: MIT */
/* Streaming performance counters (SPM), from GFX10. At a fixed interval the RLC writes a sample of
 * the selected counters of the whole GPU into a ring, through the reserved VMID. */
#pragma once

#include "sqtt/chip.h"
#include "sqtt/pm4.h"

/* What the selected events add up to, over all instances of their blocks. */
enum spm_quantity {
    SPM_INSTRUCTION_HITS,
    SPM_INSTRUCTION_MISSES,
    SPM_SCALAR_HITS,
    SPM_SCALAR_MISSES,
    SPM_L0_REQUESTS,
    SPM_L0_MISSES,
    SPM_L1_REQUESTS,
    SPM_L1_MISSES,
    SPM_L2_REQUESTS,
    SPM_L2_MISSES,
    SPM_BUSY_CYCLES,
    SPM_LDS_CONFLICT_CYCLES,
    SPM_FETCHED_BYTES,
    SPM_WRITTEN_BYTES,
    SPM_VRAM_BYTES,
    SPM_PCIE_BYTES,
    SPM_RAY_BOX_TESTS,
    SPM_RAY_TRIANGLE_TESTS,
    /* These are of the busiest instance. */
    SPM_MEMORY_BUSY_CYCLES,
    SPM_MEMORY_STALL_CYCLES,
    SPM_WRITE_STALL_CYCLES,
    SPM_QUANTITY_COUNT,
};

/* A ring is a header, which begins with the write pointer, and then whole samples. */
#define SPM_HEADER_BYTES 32u
/* They take 18 MiB of the file, which has that much room beside the largest trace. */
#define SPM_MOST_SAMPLES 65536u

struct spm_setup {
    uint64_t address;      /* Of the ring's header. */
    uint32_t sample_count; /* That the ring holds; 0 if there are no counters. */
    uint32_t interval;     /* In shader cycles. */
};

static inline bool spm_is_supported(const struct chip *chip)
{
    return chip->level >= GFX10;
}

/* The shortest interval, and a ring of at most `max_bytes`, that last for a trace of about this
 * length. It lacks its address, and has no samples if no useful ring fits. */
struct spm_setup spm_plan(const struct chip *chip, uint64_t expected_ns, uint64_t max_bytes);

uint32_t spm_sample_bytes(const struct chip *chip);
/* With the header. */
uint64_t spm_ring_bytes(const struct chip *chip, const struct spm_setup *setup);
/* The least time in which the ring goes round once. */
uint64_t spm_lap_ns(const struct chip *chip, const struct spm_setup *setup);

/* For the graphics ring, in this order, with the thread trace started after the first and stopped
 * before the last. With `may_be_off` a stop is harmless to counters that are not running. */
void spm_emit_setup(struct pm4_builder *builder, const struct chip *chip,
                    const struct spm_setup *setup);
void spm_emit_start(struct pm4_builder *builder);
void spm_emit_stop(struct pm4_builder *builder, const struct chip *chip, bool may_be_off);
void spm_emit_reset(struct pm4_builder *builder);

/* Lets a ring's next work be counted. Each command buffer needs it: the start reaches only its own
 * ring, and GFX12's preambles undo it. */
#define SPM_ENABLE_MAX_DWORDS 5
void spm_emit_enable(struct pm4_builder *builder, enum pm4_ring ring);

struct spm_sample {
    uint64_t timestamp; /* Of its end, on the GPU's timestamp counter. */
    uint32_t counts[SPM_QUANTITY_COUNT];
    bool follows_gap; /* The samples just before it were overwritten. */
};

struct spm_samples {
    struct spm_sample *items; /* Oldest first. free() them. */
    size_t count;
    uint32_t interval;
    bool wrapped;   /* The ring was too small, so the first samples are lost. */
    bool saturated; /* A counter reached its limit within an interval. */
    bool damaged;   /* What followed `items` made no sense. */
};

/* How many whole samples lie before the write pointer. */
uint32_t spm_samples_before(const struct chip *chip, uint32_t write_pointer);

/* `data` holds `count` samples: in their order or, with `has_wrapped`, as in a full ring. It leaves
 * `interval` 0. False when out of memory. */
bool spm_read(const struct chip *chip, const void *data, size_t count, bool has_wrapped,
              struct spm_samples *samples);

/* Where the two overlap in time, `later` replaces `samples`. False when out of memory. */
bool spm_samples_append(struct spm_samples *samples, const struct spm_samples *later);
