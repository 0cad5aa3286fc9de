/* SPDX-License-Identifier: MIT */
/* Registers and their order are those of RADV 26.1 (radv_begin_sqtt, ac_emit_spm_setup). */
#include "gfx_index.h"
#include "spm_layout.h"

#define COMPUTE_PERFCOUNT_ENABLE 0xb82cu

#define CP_PERFMON_CNTL 0x36020u
#define SPM_PERFMON_STATE(state) ((state) << 4)
enum spm_state {
    STATE_RESET,
    STATE_COUNTING,
    STATE_STOPPED,
};

/* A bit for each kind of wave. GFX11 has no VS, ES or LS waves. */
#define SQ_PERFCOUNTER_CTRL 0x36780u
#define GFX11_SQG_PERFCOUNTER_CTRL 0x36760u
#define GFX10_ALL_STAGES 0x7fu
#define GFX11_ALL_STAGES 0x55u

/* With a ring mode of 0, a full ring neither stalls nor interrupts: it wraps. */
#define RLC_SPM_PERFMON_CNTL 0x37200u
#define SAMPLE_INTERVAL(cycles) ((cycles) << 16)
#define RLC_SPM_PERFMON_RING_BASE_LO 0x37204u
#define RLC_SPM_PERFMON_RING_BASE_HI 0x37208u
#define RLC_SPM_PERFMON_RING_SIZE 0x3720cu
#define RLC_SPM_ACCUM_MODE 0x3726cu

/* The first is too narrow for our segments, and must then be 0. */
#define GFX10_RLC_SPM_PERFMON_SEGMENT_SIZE 0x37210u
#define GFX10_RLC_SPM_PERFMON_SE3TO0_SEGMENT_SIZE 0x3727cu
#define GFX10_SE_NUM_LINE(engine, lines) ((lines) << 8 * (engine))
#define GFX10_MAX_ENGINES 4u
#define GFX10_RLC_SPM_PERFMON_GLB_SEGMENT_SIZE 0x37280u
#define GFX10_GLOBAL_NUM_LINE(lines) ((lines) << 8)

#define GFX11_RLC_SPM_RING_WRPTR 0x37210u
#define GFX11_RLC_SPM_PERFMON_SEGMENT_SIZE 0x3721cu
#define GFX11_GLOBAL_NUM_SEGMENT(lines) ((lines) << 16)
#define GFX11_SE_NUM_SEGMENT(lines) ((lines) << 24)

/* Each is followed by its MUXSEL_DATA. */
#define GFX10_RLC_SPM_SE_MUXSEL_ADDR 0x3721cu
#define GFX10_RLC_SPM_GLOBAL_MUXSEL_ADDR 0x37224u
#define GFX11_RLC_SPM_GLOBAL_MUXSEL_ADDR 0x37220u
#define GFX11_RLC_SPM_SE_MUXSEL_ADDR 0x37228u

/* The select registers. SQ has one for each counter; other blocks have two for four counters. */
#define SELECT_SECOND_EVENT(id) ((id) << 10)
#define SELECT_16_BITS_CLAMPED (1u << 20)
#define SELECT_32_BITS_CLAMPED (3u << 20)
#define GFX10_SELECT_ALL_SQC_BANKS (0xfu << 12)

/* WRITE_DATA's first dword. */
#define WRITE_TO_MEMORY (5u << 8)
#define WRITE_ONE_ADDRESS (1u << 16)
#define WRITE_CONFIRM (1u << 20)

#define LINE_DWORDS (SPM_LINE_BYTES / 4)

static void set_register(struct pm4_builder *builder, uint32_t address, uint32_t value)
{
    pm4_set_uconfig_register(builder, 0, address, value);
}

/* The graphics ring would drop a write that repeats the last one, even to another instance. */
static void set_instance_register(struct pm4_builder *builder, uint32_t address, uint32_t value)
{
    pm4_set_uconfig_register(builder, PM4_RESET_FILTER_CAM, address, value);
}

static void set_state(struct pm4_builder *builder, enum spm_state state)
{
    set_register(builder, CP_PERFMON_CNTL, SPM_PERFMON_STATE((uint32_t)state));
}

static void set_compute_enable(struct pm4_builder *builder, bool enable)
{
    PM4_PACKET(builder, PM4_SET_SH_REG, 0, (COMPUTE_PERFCOUNT_ENABLE - PM4_SH_REGISTERS) / 4,
               enable);
}

static void clear_qword(struct pm4_builder *builder, uint64_t address)
{
    PM4_PACKET(builder, PM4_WRITE_DATA, 0, WRITE_TO_MEMORY | WRITE_CONFIRM, PM4_ADDRESS(address), 0,
               0);
}

static void set_ring(struct pm4_builder *builder, const struct chip *chip,
                     const struct spm_setup *setup)
{
    /* New memory need not be zero, and the write pointer and the last sample's timestamp tell how
     * much was written. */
    clear_qword(builder, setup->address);
    clear_qword(builder, setup->address + spm_ring_bytes(chip, setup) - spm_sample_bytes(chip));

    set_register(builder, RLC_SPM_PERFMON_CNTL, SAMPLE_INTERVAL(setup->interval));
    set_register(builder, RLC_SPM_PERFMON_RING_BASE_LO, (uint32_t)setup->address);
    set_register(builder, RLC_SPM_PERFMON_RING_BASE_HI,
                 (uint32_t)((setup->address & PM4_ADDRESS_MASK) >> 32));
    set_register(builder, RLC_SPM_PERFMON_RING_SIZE, (uint32_t)spm_ring_bytes(chip, setup));
    set_register(builder, RLC_SPM_ACCUM_MODE, 0);
}

static void set_segment_sizes(struct pm4_builder *builder, enum gfx_level level,
                              const struct spm_lines *lines)
{
    uint32_t global = lines->count[SPM_GLOBAL_SEGMENT];
    if (level >= GFX11) {
        set_register(builder, GFX11_RLC_SPM_PERFMON_SEGMENT_SIZE,
                     lines->total | GFX11_GLOBAL_NUM_SEGMENT(global) |
                         GFX11_SE_NUM_SEGMENT(lines->longest_engine));
        set_register(builder, GFX11_RLC_SPM_RING_WRPTR, 0);
        return;
    }
    uint32_t engines = 0;
    for (uint32_t engine = 0; engine < GFX10_MAX_ENGINES; engine++)
        engines |= GFX10_SE_NUM_LINE(engine, lines->count[engine]);
    set_register(builder, GFX10_RLC_SPM_PERFMON_SEGMENT_SIZE, 0);
    set_register(builder, GFX10_RLC_SPM_PERFMON_SE3TO0_SEGMENT_SIZE, engines);
    set_register(builder, GFX10_RLC_SPM_PERFMON_GLB_SEGMENT_SIZE,
                 lines->total | GFX10_GLOBAL_NUM_LINE(global));
}

/* Tells the RLC which counter goes into each value of a segment. */
static void set_mux(struct pm4_builder *builder, const struct chip *chip, uint32_t index,
                    uint32_t line_count)
{
    bool is_global = index == SPM_GLOBAL_SEGMENT;
    uint32_t address =
        chip->level < GFX11
            ? (is_global ? GFX10_RLC_SPM_GLOBAL_MUXSEL_ADDR : GFX10_RLC_SPM_SE_MUXSEL_ADDR)
            : (is_global ? GFX11_RLC_SPM_GLOBAL_MUXSEL_ADDR : GFX11_RLC_SPM_SE_MUXSEL_ADDR);
    struct spm_segment segment;
    spm_lay_out_segment(chip, index, &segment);

    set_register(builder, GRBM_GFX_INDEX,
                 (is_global ? GFX_INDEX_ALL_ENGINES : GFX_INDEX_ENGINE(index)) |
                     GFX_INDEX_ALL_ARRAYS | GFX_INDEX_ALL_INSTANCES);
    const struct spm_value *value = segment.values;
    for (uint32_t line = 0; line < line_count; line++) {
        uint32_t packet[4 + LINE_DWORDS] = {pm4_header(PM4_WRITE_DATA, 3 + LINE_DWORDS),
                                            WRITE_ONE_ADDRESS | WRITE_CONFIRM, address / 4 + 1};
        for (uint32_t i = 0; i < LINE_DWORDS; i++, value += 2)
            packet[4 + i] = value[0].mux | (uint32_t)value[1].mux << 16;
        set_instance_register(builder, address, line * LINE_DWORDS);
        pm4_emit(builder, packet, 4 + LINE_DWORDS);
    }
}

/* For the instance that GRBM_GFX_INDEX has chosen. */
static void select_events(struct pm4_builder *builder, enum gfx_level level, enum spm_block block)
{
    const struct spm_event *event = spm_block_events(level, block);
    uint32_t address = spm_block_selects(level, block);
    if (block == SPM_BLOCK_SQ) {
        uint32_t mode = spm_block_is_wide(level, block)
                            ? SELECT_32_BITS_CLAMPED | GFX10_SELECT_ALL_SQC_BANKS
                            : SELECT_16_BITS_CLAMPED;
        for (; event->id; event++, address += 4)
            set_instance_register(builder, address, event->id | mode);
        return;
    }
    for (; event->id; address += 8) {
        uint32_t ids[4] = {0};
        for (size_t i = 0; i < 4 && event->id; i++)
            ids[i] = event++->id;
        set_instance_register(builder, address,
                              ids[0] | SELECT_SECOND_EVENT(ids[1]) | SELECT_16_BITS_CLAMPED);
        /* Only CPF has its SELECT1 before its SELECT. */
        set_instance_register(builder, block == SPM_BLOCK_CPF ? address - 4 : address + 4,
                              ids[2] | SELECT_SECOND_EVENT(ids[3]));
    }
}

static void select_segment_events(struct pm4_builder *builder, const struct chip *chip,
                                  uint32_t segment)
{
    for (enum spm_block block = 0; block < SPM_BLOCK_COUNT; block++) {
        struct spm_instance instances[SPM_MAX_INSTANCES];
        size_t count = spm_block_instances(chip, block, segment, instances);
        for (size_t i = 0; i < count && spm_block_events(chip->level, block)->id; i++) {
            set_register(builder, GRBM_GFX_INDEX, instances[i].gfx_index);
            select_events(builder, chip->level, block);
        }
    }
}

void spm_emit_setup(struct pm4_builder *builder, const struct chip *chip,
                    const struct spm_setup *setup)
{
    const struct spm_lines lines = spm_lay_out_sample(chip);
    spm_emit_reset(builder);
    set_register(builder, SQ_PERFCOUNTER_CTRL,
                 chip->level < GFX11 ? GFX10_ALL_STAGES : GFX11_ALL_STAGES);
    if (chip->level >= GFX11)
        set_register(builder, GFX11_SQG_PERFCOUNTER_CTRL, GFX11_ALL_STAGES);
    set_ring(builder, chip, setup);
    set_segment_sizes(builder, chip->level, &lines);

    for (uint32_t segment = 0; segment <= SPM_GLOBAL_SEGMENT; segment++) {
        if (lines.count[segment])
            set_mux(builder, chip, segment, lines.count[segment]);
    }
    for (uint32_t segment = 0; segment <= SPM_GLOBAL_SEGMENT; segment++)
        select_segment_events(builder, chip, segment);
    set_register(builder, GRBM_GFX_INDEX, GFX_INDEX_BROADCAST);
}

void spm_emit_enable(struct pm4_builder *builder, enum pm4_ring ring)
{
    if (ring == PM4_RING_GRAPHICS)
        pm4_event(builder, PM4_EVENT_PERFCOUNTER_START);
    set_compute_enable(builder, true);
}

void spm_emit_start(struct pm4_builder *builder)
{
    set_state(builder, STATE_COUNTING);
    spm_emit_enable(builder, PM4_RING_GRAPHICS);
}

/* PAL and Mesa both avoid two hardware bugs: GFX11.0 must never get the stop event, and GFX10's SQ
 * counters stay stuck until a reboot once they have been stopped. So GFX10 goes on counting until
 * the reset. */
void spm_emit_stop(struct pm4_builder *builder, const struct chip *chip, bool may_be_off)
{
    if (chip->level != GFX11)
        pm4_event(builder, PM4_EVENT_PERFCOUNTER_STOP);
    set_compute_enable(builder, false);
    if (chip->level >= GFX11)
        set_state(builder, STATE_STOPPED);
    else if (!may_be_off)
        set_state(builder, STATE_COUNTING);
}

void spm_emit_reset(struct pm4_builder *builder)
{
    set_state(builder, STATE_RESET);
}
