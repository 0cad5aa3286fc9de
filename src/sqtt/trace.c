/* SPDX-License-Identifier: MIT */
#include "sqtt/trace.h"

#include "gfx_index.h"
#include "trace_registers.h"
#include "util/macros.h"

/* DMA_DATA's first dword. */
#define DMA_DST_SEL_L2 (3u << 20)
#define DMA_SRC_SEL_L2 (3u << 29)
#define DMA_CP_SYNC (1u << 31)

/* The trace's registers are those of an engine's first shader array. */
#define INDEX_ENGINE(engine) (GFX_INDEX_ENGINE(engine) | GFX_INDEX_ALL_INSTANCES)

/* CONTEXT_CONTROL: change which registers are loaded and shadowed, here to none. */
#define CONTEXT_UPDATE_ENABLES (1u << 31)

/* ACQUIRE_MEM's COHER_SIZE_HI, for all addresses. */
#define COHER_SIZE_HI_ALL 0xffu
#define GFX11_COHER_SIZE_HI_ALL 0xffffffu

/* Fields of the trace registers that take a capture's own values. */
#define BUF0_SIZE_PAGES(pages) ((pages) << 8)
#define MASK_WGP_SEL(wgp) ((wgp) << 4)

#define WRITE_POINTER_BYTES 32u

/* An .rgp file's offsets are signed 32-bit numbers; shaders and the other chunks need room too. */
#define MAX_DATA_BYTES ((UINT64_C(2048) - 32) << 20)

enum comparison {
    EQUAL = 3,
    NOT_EQUAL = 4,
};

uint64_t trace_engine_offset(const struct trace_setup *setup, uint32_t engine)
{
    uint64_t offset = 0;
    for (uint32_t before = 0; before < engine; before++) {
        if (chip_engine_works(setup->chip, before))
            offset += setup->engine_bytes;
    }
    return offset;
}

uint64_t trace_data_bytes(const struct trace_setup *setup)
{
    return trace_engine_offset(setup, setup->chip->engine_count);
}

static void write_register(struct pm4_builder *builder, uint32_t flags, uint32_t address,
                           uint32_t value)
{
    if (address >= PM4_UCONFIG_REGISTERS) {
        pm4_set_uconfig_register(builder, flags, address, value);
    } else {
        /* A privileged register, which only the performance-counter path may write. */
        PM4_PACKET(builder, PM4_COPY_DATA, 0, PM4_COPY(PM4_COPY_IMMEDIATE, PM4_COPY_PERF), value, 0,
                   address / 4, 0);
    }
}

/* The graphics ring drops a write that repeats the last one, even if that went to another engine.
 */
static void write_engine_register(struct pm4_builder *builder, const struct trace_setup *setup,
                                  uint32_t address, uint32_t value)
{
    bool filtered = setup->chip->level >= GFX11;
    write_register(builder, filtered ? PM4_RESET_FILTER_CAM : 0, address, value);
}

static void poll_register(struct pm4_builder *builder, uint32_t address, uint32_t mask,
                          enum comparison to_zero)
{
    const uint32_t interval = 4;
    PM4_PACKET(builder, PM4_WAIT_REG_MEM, 0, to_zero, address / 4, 0, 0, mask, interval);
}

static void save_register(struct pm4_builder *builder, uint32_t address, uint64_t to)
{
    PM4_PACKET(builder, PM4_COPY_DATA, 0, PM4_COPY(PM4_COPY_PERF, PM4_COPY_L2) | PM4_COPY_CONFIRM,
               address / 4, 0, PM4_ADDRESS(to));
}

/* Waits for all shaders and invalidates every cache. */
static void wait_for_idle(struct pm4_builder *builder, const struct trace_setup *setup)
{
    enum gfx_level level = setup->chip->level;
    uint32_t caches = trace_registers[level].invalidate_caches;
    const uint32_t interval = 10;

    pm4_event(builder, PM4_EVENT_PS_PARTIAL_FLUSH);
    pm4_event(builder, PM4_EVENT_CS_PARTIAL_FLUSH);

    if (level >= GFX10) {
        uint32_t size_high = level >= GFX11 ? GFX11_COHER_SIZE_HI_ALL : COHER_SIZE_HI_ALL;
        PM4_PACKET(builder, PM4_ACQUIRE_MEM, 0, 0, UINT32_MAX, size_high, 0, 0, interval, caches);
        return;
    }
    PM4_PACKET(builder, PM4_PFP_SYNC_ME, 0, 0);
    if (level == GFX8)
        PM4_PACKET(builder, PM4_SURFACE_SYNC, 0, caches, UINT32_MAX, 0, interval);
    else
        PM4_PACKET(builder, PM4_ACQUIRE_MEM, 0, caches, UINT32_MAX, COHER_SIZE_HI_ALL, 0, 0,
                   interval);
}

/* The IB may be a job by itself, without the driver's preamble. */
static void begin_ib(struct pm4_builder *builder, const struct trace_setup *setup)
{
    PM4_PACKET(builder, PM4_CONTEXT_CONTROL, 0, CONTEXT_UPDATE_ENABLES, CONTEXT_UPDATE_ENABLES);
    wait_for_idle(builder, setup);
}

static uint32_t engine_value(const struct trace_setup *setup, uint32_t engine,
                             const struct register_write *write)
{
    const struct trace_registers *registers = &trace_registers[setup->chip->level];
    uint64_t page = (setup->data_address + trace_engine_offset(setup, engine)) / TRACE_PAGE_BYTES;
    uint32_t page_high = (uint32_t)(page >> 32) & registers->page_high_mask;
    uint32_t pages = (uint32_t)(setup->engine_bytes / TRACE_PAGE_BYTES);

    switch (write->operand) {
    case OPERAND_PAGE_LOW:
        return (uint32_t)page;
    case OPERAND_PAGE_HIGH:
        return page_high;
    case OPERAND_PAGES:
        return pages;
    case OPERAND_PAGES_PAGE_HIGH:
        return BUF0_SIZE_PAGES(pages) | page_high;
    case OPERAND_CU:
        return write->bits | chip_traced_unit(setup->chip, engine);
    case OPERAND_WGP:
        return write->bits | MASK_WGP_SEL(chip_traced_unit(setup->chip, engine));
    case OPERAND_TOKENS:
        return write->bits ^ (setup->instruction_timing ? 0 : registers->instruction_tokens);
    case OPERAND_NONE:
        break;
    }
    return write->bits;
}

void trace_emit_start(struct pm4_builder *builder, const struct trace_setup *setup)
{
    const struct trace_registers *registers = &trace_registers[setup->chip->level];

    begin_ib(builder, setup);
    if (registers->clock.address)
        write_register(builder, 0, registers->clock.address, registers->clock.on);
    write_register(builder, 0, registers->events.address, registers->events.on);
    if (setup->spm.sample_count)
        spm_emit_setup(builder, setup->chip, &setup->spm);

    for (uint32_t engine = 0; engine < setup->chip->engine_count; engine++) {
        if (!chip_engine_works(setup->chip, engine))
            continue;
        write_register(builder, 0, GRBM_GFX_INDEX, INDEX_ENGINE(engine));
        for (const struct register_write *write = registers->engine; write->address; write++)
            write_engine_register(builder, setup, write->address,
                                  engine_value(setup, engine, write));
        write_engine_register(builder, setup, registers->mode.address, registers->mode.on);
    }
    write_register(builder, 0, GRBM_GFX_INDEX, GFX_INDEX_BROADCAST);

    pm4_event(builder, PM4_EVENT_THREAD_TRACE_START);
    if (setup->spm.sample_count)
        spm_emit_start(builder);
}

static void stop_engine(struct pm4_builder *builder, const struct trace_setup *setup,
                        uint32_t engine, bool polls_finish)
{
    const struct trace_registers *registers = &trace_registers[setup->chip->level];

    write_register(builder, 0, GRBM_GFX_INDEX, INDEX_ENGINE(engine));
    if (registers->finish_done_mask && polls_finish)
        poll_register(builder, registers->status, registers->finish_done_mask, NOT_EQUAL);
    else if (registers->finish_pending_mask)
        poll_register(builder, registers->status, registers->finish_pending_mask, EQUAL);
    write_engine_register(builder, setup, registers->mode.address, registers->mode.off);
    poll_register(builder, registers->status, registers->busy_mask, EQUAL);

    uint64_t to = setup->status_address + engine * sizeof(struct trace_status);
    save_register(builder, registers->write_pointer,
                  to + offsetof(struct trace_status, write_pointer));
    save_register(builder, registers->status, to + offsetof(struct trace_status, status));
    save_register(builder, registers->counter, to + offsetof(struct trace_status, counter));
}

static void stop(struct pm4_builder *builder, const struct trace_setup *setup, bool is_wary)
{
    bool polls_finish = !is_wary && !setup->chip->finish_done_is_broken;
    const struct trace_registers *registers = &trace_registers[setup->chip->level];

    begin_ib(builder, setup);
    if (setup->spm.sample_count)
        spm_emit_stop(builder, setup->chip, is_wary);
    pm4_event(builder, PM4_EVENT_THREAD_TRACE_STOP);
    pm4_event(builder, PM4_EVENT_THREAD_TRACE_FINISH);
    if (!polls_finish)
        wait_for_idle(builder, setup);

    for (uint32_t engine = 0; engine < setup->chip->engine_count; engine++) {
        if (chip_engine_works(setup->chip, engine))
            stop_engine(builder, setup, engine, polls_finish);
    }
    write_register(builder, 0, GRBM_GFX_INDEX, GFX_INDEX_BROADCAST);

    if (setup->spm.sample_count)
        spm_emit_reset(builder);
    write_register(builder, 0, registers->events.address, registers->events.off);
    if (registers->clock.address)
        write_register(builder, 0, registers->clock.address, registers->clock.off);
}

void trace_emit_stop(struct pm4_builder *builder, const struct trace_setup *setup)
{
    stop(builder, setup, false);
}

void trace_emit_wary_stop(struct pm4_builder *builder, const struct trace_setup *setup)
{
    stop(builder, setup, true);
}

/* Mesa says that a compute ring waits for CP DMA by itself (radv_cs_emit_cp_dma), and PAL that it
 * does not (gfx9ComputeCmdBuffer.cpp). Asking for the wait is right in both cases. */
void trace_emit_copy(struct pm4_builder *builder, enum gfx_level level, uint64_t to, uint64_t from,
                     uint64_t bytes)
{
    uint32_t most = trace_registers[level].max_copy_bytes;

    for (uint64_t done = 0; done < bytes; done += most) {
        bool last = bytes - done <= most;
        PM4_PACKET(builder, PM4_DMA_DATA, 0,
                   DMA_SRC_SEL_L2 | DMA_DST_SEL_L2 | (last ? DMA_CP_SYNC : 0),
                   PM4_ADDRESS(from + done), PM4_ADDRESS(to + done),
                   last ? (uint32_t)(bytes - done) : most);
    }
}

struct trace_extent trace_measure(const struct trace_setup *setup, uint32_t engine,
                                  const struct trace_status *status)
{
    const struct trace_registers *registers = &trace_registers[setup->chip->level];

    uint32_t pointer = status->write_pointer;
    if (registers->write_pointer_is_absolute) {
        uint64_t address = setup->data_address + trace_engine_offset(setup, engine);
        pointer -= (uint32_t)(address / WRITE_POINTER_BYTES);
    }
    uint64_t written = (uint64_t)(pointer & registers->write_pointer_mask) * WRITE_POINTER_BYTES;

    struct trace_extent extent = {
        .bytes = written < setup->engine_bytes ? written : setup->engine_bytes,
        .write_failed = status->status & registers->write_error_mask,
    };
    if (registers->counter_counts_all) {
        extent.needed_bytes = (uint64_t)status->counter * WRITE_POINTER_BYTES;
        extent.overflowed = extent.needed_bytes != written || written > setup->engine_bytes;
    } else {
        /* A full buffer's pointer rests on the last unit. DROPPED_CNTR also counts when there is
         * room, so it says nothing. */
        extent.needed_bytes = extent.bytes;
        extent.overflowed = written + WRITE_POINTER_BYTES >= setup->engine_bytes;
    }
    return extent;
}

uint64_t trace_max_engine_bytes(const struct chip *chip)
{
    const uint64_t mebibyte = 1u << 20;
    return MAX_DATA_BYTES / chip_working_engine_count(chip) / mebibyte * mebibyte;
}

uint64_t trace_grown_bytes(const struct chip *chip, uint64_t engine_bytes, uint64_t needed_bytes,
                           uint32_t percent)
{
    uint64_t most = trace_max_engine_bytes(chip);
    uint64_t base = needed_bytes > engine_bytes ? needed_bytes : engine_bytes;
    if (base >= most)
        return most;

    uint64_t grown = align_up(base * percent / 100, TRACE_PAGE_BYTES);
    if (grown <= engine_bytes)
        grown = engine_bytes + TRACE_PAGE_BYTES;
    return grown < most ? grown : most;
}
