/* SPDX-License-Identifier: MIT */
/* The events are those that RADV 26.1 selects (ac_spm.c). How instances and counters are numbered
 * follows PAL (gfx9PerfExperiment.cpp, gfx12PerfExperiment.cpp), where RADV differs from it;
 * docs/tracing-internals.md lists the differences. */
#include "spm_layout.h"

#include <string.h>

#include "gfx_index.h"

/* clang-format off */
#define BYTES(id_, quantity_, weight_) {.id = (id_), .quantity = (quantity_), .weight = (weight_)}
#define EVENT(id_, quantity_) BYTES(id_, quantity_, 1)
#define EVENTS(...) (const struct spm_event[]){__VA_ARGS__, {0}}

#define TCP_EVENTS(request, miss, stall) EVENTS(                                                   \
    EVENT(request, SPM_L0_REQUESTS), EVENT(miss, SPM_L0_MISSES),                                   \
    EVENT(stall, SPM_MEMORY_STALL_CYCLES))

/* Each cache has an event for hits, for misses, and for misses of a line that is on its way. */
#define SQ_EVENTS(scalar, instruction, lds_conflict) EVENTS(                                       \
    EVENT(scalar, SPM_SCALAR_HITS), EVENT((scalar) + 1, SPM_SCALAR_MISSES),                        \
    EVENT((scalar) + 2, SPM_SCALAR_MISSES),                                                        \
    EVENT(instruction, SPM_INSTRUCTION_HITS), EVENT((instruction) + 1, SPM_INSTRUCTION_MISSES),    \
    EVENT((instruction) + 2, SPM_INSTRUCTION_MISSES),                                              \
    EVENT(lds_conflict, SPM_LDS_CONFLICT_CYCLES))

/* Reads have an event for each size. Every write counts in `write`, and those of 64 bytes also in
 * `long_write`. */
#define GL2C_EVENTS(miss, read, third_size, fourth_size, write, long_write)                        \
    EVENT(0x3, SPM_L2_REQUESTS), EVENT(miss, SPM_L2_MISSES),                                       \
    BYTES(read, SPM_FETCHED_BYTES, 32), BYTES((read) + 1, SPM_FETCHED_BYTES, 64),                  \
    BYTES((read) + 2, SPM_FETCHED_BYTES, third_size),                                              \
    BYTES((read) + 3, SPM_FETCHED_BYTES, fourth_size),                                             \
    BYTES(write, SPM_WRITTEN_BYTES, 32), BYTES(long_write, SPM_WRITTEN_BYTES, 32)

/* Each generation lists what has changed. An empty list removes a block. */
static const struct spm_event *const events[GFX_LEVEL_COUNT][SPM_BLOCK_COUNT] = {
    [GFX10] = {
        [SPM_BLOCK_TCP] = TCP_EVENTS(0x9, 0x12, 0x24),
        [SPM_BLOCK_SQ] = SQ_EVENTS(0x14f, 0x12c, 0x11d),
        [SPM_BLOCK_GL1C] = EVENTS(EVENT(0xe, SPM_L1_REQUESTS), EVENT(0x12, SPM_L1_MISSES)),
        [SPM_BLOCK_GL2C] = EVENTS(GL2C_EVENTS(0x23, 0x59, 96, 128, 0x4b, 0x4c)),
        [SPM_BLOCK_CPF] = EVENTS(EVENT(0x18, SPM_BUSY_CYCLES)),
        [SPM_BLOCK_EA] = EVENTS(BYTES(0x37, SPM_VRAM_BYTES, 32), BYTES(0x39, SPM_PCIE_BYTES, 32)),
        [SPM_BLOCK_TA] = EVENTS(EVENT(0xf, SPM_MEMORY_BUSY_CYCLES)),
    },
    [GFX10_3] = {
        [SPM_BLOCK_GL2C] = EVENTS(GL2C_EVENTS(0x2b, 0x63, 96, 128, 0x53, 0x55)),
        [SPM_BLOCK_TD] = EVENTS(EVENT(0x76, SPM_RAY_TRIANGLE_TESTS),
                                EVENT(0x74, SPM_RAY_BOX_TESTS), EVENT(0x75, SPM_RAY_BOX_TESTS)),
    },
    [GFX11] = {
        [SPM_BLOCK_TCP] = TCP_EVENTS(0x9, 0x11, 0x27),
        [SPM_BLOCK_SQ] = SQ_EVENTS(0x126, 0x10e, 0x100),
    },
    [GFX12] = {
        [SPM_BLOCK_SQ] = SQ_EVENTS(0x146, 0x12e, 0x120),
        [SPM_BLOCK_GL1C] = (const struct spm_event[]){{0}},
        [SPM_BLOCK_GL2C] = EVENTS(GL2C_EVENTS(0x2a, 0x92, 128, 256, 0x6c, 0x72),
                                  EVENT(0x7a, SPM_WRITE_STALL_CYCLES)),
        [SPM_BLOCK_EA] = EVENTS(BYTES(0x1, SPM_PCIE_BYTES, 32), BYTES(0x2, SPM_PCIE_BYTES, 32)),
        [SPM_BLOCK_EA_CP] = EVENTS(BYTES(0x3, SPM_VRAM_BYTES, 32), BYTES(0x4, SPM_VRAM_BYTES, 32)),
    },
};
/* clang-format on */

const struct spm_event *spm_block_events(enum gfx_level level, enum spm_block block)
{
    static const struct spm_event none;
    while (level > GFX10 && !events[level][block])
        level--;
    return events[level][block] ? events[level][block] : &none;
}

/* What a block has one instance for. */
enum scope {
    PER_CHIP,
    PER_L2_SLICE,
    PER_ENGINE,
    PER_L1_QUARTER,
    PER_WGP,
    PER_CU,
};

struct block {
    enum scope scope;
    uint32_t selects;   /* Its PERFCOUNTER0_SELECT. */
    uint32_t mux_block; /* Its number in a mux select. */
};

static struct block describe_block(enum gfx_level level, enum spm_block block)
{
    static const struct block blocks[SPM_BLOCK_COUNT] = {
        [SPM_BLOCK_TCP] = {.scope = PER_CU, .selects = 0x36d00, .mux_block = 7},
        [SPM_BLOCK_SQ] = {.scope = PER_ENGINE, .selects = 0x36700, .mux_block = 9},
        [SPM_BLOCK_GL1C] = {.scope = PER_L1_QUARTER, .selects = 0x36e80, .mux_block = 12},
        [SPM_BLOCK_GL2C] = {.scope = PER_L2_SLICE, .selects = 0x36e00, .mux_block = 8},
        [SPM_BLOCK_CPF] = {.scope = PER_CHIP, .selects = 0x3601c, .mux_block = 2},
        [SPM_BLOCK_EA] = {.scope = PER_L2_SLICE, .selects = 0x36800, .mux_block = 11},
        [SPM_BLOCK_EA_CP] = {.scope = PER_CHIP, .selects = 0x36800, .mux_block = 11},
        [SPM_BLOCK_TA] = {.scope = PER_CU, .selects = 0x36b00, .mux_block = 5},
        [SPM_BLOCK_TD] = {.scope = PER_CU, .selects = 0x36c00, .mux_block = 6},
    };
    if (block == SPM_BLOCK_SQ && level >= GFX11)
        return (struct block){.scope = PER_WGP, .selects = 0x36700, .mux_block = 17};
    if (block == SPM_BLOCK_EA && level >= GFX12)
        return (struct block){.scope = PER_L2_SLICE, .selects = 0x36880, .mux_block = 19};
    return blocks[block];
}

uint32_t spm_block_selects(enum gfx_level level, enum spm_block block)
{
    return describe_block(level, block).selects;
}

/* A mux select begins with a counter's number. */
#define GFX10_MUX_BLOCK(block) ((block) << 6)
#define GFX10_MUX_ARRAY(array) ((array) << 10)
#define GFX10_MUX_INSTANCE(instance) ((instance) << 11)
#define GFX11_MUX_INSTANCE(instance) ((instance) << 5)
#define GFX11_MUX_ARRAY(array) ((array) << 10)
#define GFX11_MUX_BLOCK(block) ((block) << 11)
#define GFX10_MUX_TIMESTAMP 0xf0f0u /* Four times over. */
#define GFX11_MUX_TIMESTAMP 0xf840u /* And the next three. */
#define TIMESTAMP_VALUES 4u

static uint16_t mux_select(enum gfx_level level, uint32_t block, uint32_t array, uint32_t instance)
{
    return (uint16_t)(level < GFX11 ? GFX10_MUX_BLOCK(block) | GFX10_MUX_ARRAY(array) |
                                          GFX10_MUX_INSTANCE(instance)
                                    : GFX11_MUX_BLOCK(block) | GFX11_MUX_ARRAY(array) |
                                          GFX11_MUX_INSTANCE(instance));
}

/* GRBM_GFX_INDEX names a CU by its place in its WGP, the WGP's on its side of the SPI, and that
 * side. Only GFX10.1 has WGPs on the second side, from its fourth on. */
#define CU_INDEX_WGP(wgp) ((wgp) << 2)
#define CU_INDEX_BELOW_SPI (1u << 5)
#define GFX10_WGPS_ABOVE_SPI 3u
#define CUS_PER_WGP 2u

static uint32_t index_of_cu(enum gfx_level level, uint32_t cu)
{
    uint32_t wgp = cu / CUS_PER_WGP;
    if (level == GFX10 && wgp >= GFX10_WGPS_ABOVE_SPI)
        return CU_INDEX_BELOW_SPI | CU_INDEX_WGP(wgp - GFX10_WGPS_ABOVE_SPI) | cu % CUS_PER_WGP;
    return CU_INDEX_WGP(wgp) | cu % CUS_PER_WGP;
}

/* A bit for each working instance in a shader array, or in the chip. A WGP goes by its first CU. */
static uint32_t instance_mask(const struct chip *chip, enum scope scope, uint32_t segment,
                              uint32_t array)
{
    const uint32_t first_cus = 0x5555, all_cus = 0xffff, l1_quarters = 0xf;
    if (segment == SPM_GLOBAL_SEGMENT)
        return array > 0 ? 0 : scope == PER_L2_SLICE ? chip->l2_slice_mask : scope == PER_CHIP;
    uint32_t cus = chip_engine_works(chip, segment) ? chip->cu_mask[segment][array] : 0;
    switch (scope) {
    case PER_ENGINE:
        return cus && array == 0;
    case PER_L1_QUARTER:
        return cus ? l1_quarters : 0;
    case PER_WGP:
        return cus & first_cus;
    case PER_CU:
        return cus & all_cus;
    default:
        return 0;
    }
}

static uint32_t gfx_index_of(enum gfx_level level, enum scope scope, uint32_t segment,
                             uint32_t array, uint32_t instance)
{
    if (segment == SPM_GLOBAL_SEGMENT)
        return GFX_INDEX_ALL_ENGINES | GFX_INDEX_ALL_ARRAYS | instance;
    if (scope == PER_ENGINE)
        return GFX_INDEX_ENGINE(segment) | GFX_INDEX_ALL_ARRAYS | GFX_INDEX_ALL_INSTANCES;
    return GFX_INDEX_ENGINE(segment) | GFX_INDEX_ARRAY(array) |
           (scope == PER_L1_QUARTER ? instance : index_of_cu(level, instance));
}

size_t spm_block_instances(const struct chip *chip, enum spm_block block, uint32_t segment,
                           struct spm_instance instances[SPM_MAX_INSTANCES])
{
    const struct block facts = describe_block(chip->level, block);
    size_t count = 0;
    for (uint32_t array = 0; array < CHIP_MAX_ARRAYS; array++) {
        for (uint32_t mask = instance_mask(chip, facts.scope, segment, array); mask;
             mask &= mask - 1) {
            uint32_t instance = (uint32_t)__builtin_ctz(mask);
            instances[count++] = (struct spm_instance){
                .gfx_index = gfx_index_of(chip->level, facts.scope, segment, array, instance),
                .mux = mux_select(chip->level, facts.mux_block, array, instance),
            };
        }
    }
    return count;
}

/* Counters with even numbers fill a segment's even lines, and the others its odd lines. */
struct placing {
    struct spm_segment *segment;
    uint32_t counts[2];
};

static void place(struct placing *placing, uint32_t parity, struct spm_value value)
{
    uint32_t index = placing->counts[parity]++;
    uint32_t line = index / SPM_LINE_VALUES * 2 + parity;
    if (placing->segment)
        placing->segment->values[line * SPM_LINE_VALUES + index % SPM_LINE_VALUES] = value;
}

static void place_block(struct placing *placing, const struct chip *chip, enum spm_block block,
                        uint32_t segment)
{
    struct spm_instance instances[SPM_MAX_INSTANCES];
    size_t count = spm_block_instances(chip, block, segment, instances);
    const struct spm_event *list = spm_block_events(chip->level, block);
    bool is_wide = spm_block_is_wide(chip->level, block);
    for (uint32_t counter = 0; list[counter >> is_wide].id; counter++) {
        for (size_t i = 0; i < count; i++) {
            const struct spm_value value = {
                .event = &list[counter >> is_wide],
                .mux = (uint16_t)(instances[i].mux | counter),
                .is_wide = is_wide,
                .is_upper_half = is_wide && counter % 2,
            };
            place(placing, counter % 2, value);
        }
    }
}

/* With at most SPM_MAX_INSTANCES of each block, no segment outgrows SPM_MAX_SEGMENT_LINES. */
uint32_t spm_lay_out_segment(const struct chip *chip, uint32_t index, struct spm_segment *segment)
{
    struct placing placing = {.segment = segment};
    if (segment)
        memset(segment, 0, sizeof(*segment));
    for (uint32_t i = 0; index == SPM_GLOBAL_SEGMENT && i < TIMESTAMP_VALUES; i++) {
        uint32_t mux = chip->level < GFX11 ? GFX10_MUX_TIMESTAMP : GFX11_MUX_TIMESTAMP + i;
        place(&placing, 0, (struct spm_value){.mux = (uint16_t)mux});
    }
    for (enum spm_block block = 0; block < SPM_BLOCK_COUNT; block++)
        place_block(&placing, chip, block, index);

    uint32_t even = (placing.counts[0] + SPM_LINE_VALUES - 1) / SPM_LINE_VALUES;
    uint32_t odd = (placing.counts[1] + SPM_LINE_VALUES - 1) / SPM_LINE_VALUES;
    return even > odd ? 2 * even - 1 : 2 * odd;
}

struct spm_lines spm_lay_out_sample(const struct chip *chip)
{
    struct spm_lines lines = {0};
    lines.total = lines.count[SPM_GLOBAL_SEGMENT] =
        spm_lay_out_segment(chip, SPM_GLOBAL_SEGMENT, NULL);
    for (uint32_t engine = 0; engine < chip->engine_count; engine++) {
        lines.count[engine] = spm_lay_out_segment(chip, engine, NULL);
        if (lines.count[engine] > lines.longest_engine)
            lines.longest_engine = lines.count[engine];
    }
    for (uint32_t engine = 0; engine < chip->engine_count; engine++) {
        /* From GFX11 all engines have one size. GFX11 leaves that room for a fused-off one too. */
        bool works = lines.count[engine] > 0;
        if (chip->level >= GFX11 && works)
            lines.count[engine] = lines.longest_engine;
        bool is_padded = !works && chip->level >= GFX11 && chip->level < GFX12;
        lines.first[engine] = lines.total;
        lines.total += is_padded ? lines.longest_engine : lines.count[engine];
    }
    return lines;
}
