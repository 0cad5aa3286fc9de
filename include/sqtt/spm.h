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

struct spm_setup {
    uint64_t address;      /* Of the ring. */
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

uint64_t spm_ring_bytes(const struct chip *chip, const struct spm_setup *setup);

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
};

struct spm_samples {
    struct spm_sample *items; /* Oldest first. free() them. */
    size_t count;
    uint32_t interval;
    bool wrapped;   /* The ring was too small, so the first samples are lost. */
    bool saturated; /* A counter reached its limit within an interval. */
    bool damaged;   /* What followed `items` made no sense. */
};

/* How much of a ring was written, given its first dword and its last sample's timestamp, which lies
 * at spm_last_timestamp_offset(). */
uint64_t spm_last_timestamp_offset(const struct chip *chip, const struct spm_setup *setup);
uint64_t spm_written_bytes(const struct chip *chip, const struct spm_setup *setup,
                           uint32_t write_pointer, uint64_t last_timestamp);

/* `ring` holds that much. False when out of memory. */
bool spm_read(const struct chip *chip, const struct spm_setup *setup, const void *ring,
              uint64_t written_bytes, struct spm_samples *samples);
