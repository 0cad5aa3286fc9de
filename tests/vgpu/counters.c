/* SPDX-License-Identifier: MIT */
#include "counters.h"

#include "chip.h"
#include "context.h"
#include "kernel.h"
#include "log.h"
#include "survivor.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    COMPUTE_PERFCOUNT_ENABLE = 0xb82c,
    CP_PERFMON_CNTL = 0x36020,
    SQG_PERFCOUNTER_CTRL = 0x36760,
    SQ_PERFCOUNTER_CTRL = 0x36780,
    RLC_FIRST = 0x37200, /* PERFMON_CNTL */
    RING_BASE_LO = 0x37204,
    RING_BASE_HI = 0x37208,
    RING_SIZE = 0x3720c,
    GFX11_SEGMENT_SIZE = 0x3721c,
    GFX10_ENGINE_SIZES = 0x3727c,
    GFX10_GLOBAL_SIZE = 0x37280,
    RLC_END = 0x37284,

    EVENT_START = 23,
    EVENT_STOP = 24,
    STATE_COUNTING = 1,
    STATE_STOPPED = 2,

    LINE_BYTES = 32,
    LINE_VALUES = 16,
    MAX_LINES = 256,
    SEGMENT_VALUES = 64 * LINE_VALUES,
    GLOBAL = MAX_ENGINES,
    MAX_COUNTERS = 16,
};

enum scope {
    CHIP,
    SLICE,
    ENGINE,
    QUARTER,
    WGP,
    CU
};

#define BLOCK(name_, first_, last_, scope_, mux_, selects_, count_)                                \
    {                                                                                              \
        .name = (name_), .first = (first_), .last = (last_), .scope = (scope_), .mux = (mux_),     \
        .selects = (selects_), .select_count = (count_)                                            \
    }

static const struct block {
    const char *name;
    enum generation first, last;
    enum scope scope;
    unsigned mux;
    uint32_t selects;
    unsigned select_count;
} blocks[] = {
    BLOCK("CPF", GFX10, GFX12, CHIP, 2, 0x36018, 2),
    BLOCK("GL2C", GFX10, GFX11_5, SLICE, 8, 0x36e00, 4),
    BLOCK("GL2C", GFX12, GFX12, SLICE, 8, 0x36e00, 8),
    BLOCK("EA", GFX10, GFX11_5, SLICE, 11, 0x36800, 2),
    BLOCK("EA_CP", GFX12, GFX12, CHIP, 11, 0x36800, 2),
    BLOCK("EA", GFX12, GFX12, SLICE, 19, 0x36880, 2),
    BLOCK("TA", GFX10, GFX12, CU, 5, 0x36b00, 2),
    BLOCK("TD", GFX10, GFX12, CU, 6, 0x36c00, 2),
    BLOCK("TCP", GFX10, GFX12, CU, 7, 0x36d00, 4),
    BLOCK("GL1C", GFX10, GFX12, QUARTER, 12, 0x36e80, 2),
    BLOCK("SQ", GFX10, GFX10_3, ENGINE, 9, 0x36700, 8),
    BLOCK("SQ", GFX11, GFX12, WGP, 17, 0x36700, 16),
};

/* A select register's value, by block, segment, shader array, instance and register. A WGP's
 * instance is that of its first CU. */
static uint32_t selects[COUNT_OF(blocks)][GLOBAL + 1][2][32][MAX_COUNTERS];
static uint16_t muxes[GLOBAL + 1][SEGMENT_VALUES];
static uint32_t rlc[(RLC_END - RLC_FIRST) / 4], mux_at;

/* What each value of a sample counts: the event's number, with these flags. */
enum {
    COUNTS_CYCLES = 1 << 12,
    UPPER_HALF = 1 << 13,
    LOWER_HALF = 1 << 14,
    FROM_L2 = 1 << 15,
    EVENT_MASK = 0x3ff,
};

SURVIVES static struct {
    uint64_t address, size, written;
    uint64_t interval_ns, last_ns; /* The second is the last sample's time. */
    uint64_t busy_ns, counted_ns;  /* Since then. */
    uint32_t lines, mhz;
    uint16_t values[MAX_LINES * LINE_VALUES];
} ring;
SURVIVES static atomic_bool is_counting;
SURVIVES static bool counts_draws;
static bool job_had_work;

static uint32_t rlc_value(uint32_t address)
{
    return rlc[(address - RLC_FIRST) / 4];
}

bool counters_are_on(void)
{
    return is_counting;
}

void counters_reset(void)
{
    is_counting = counts_draws = false;
}

static bool has_block(const struct block *block)
{
    return chip.generation >= block->first && chip.generation <= block->last;
}

static bool exists(const struct block *block, unsigned segment, unsigned array, unsigned instance)
{
    if ((segment == GLOBAL) != (block->scope <= SLICE) || array > 1 || instance > 31)
        return false;
    if (segment == GLOBAL)
        return block->scope == CHIP ? !instance : chip.l2_slices >> instance & 1;
    uint32_t cus = chip.cus[segment][array];
    if (block->scope == ENGINE || block->scope == QUARTER)
        return cus && instance < (block->scope == ENGINE ? 1 : 4);
    return cus >> instance & 1 && (block->scope == CU || instance % 2 == 0);
}

/* A write that reaches no instance is lost. */
static void write_select(const struct block *block, uint32_t gfx_index, unsigned number,
                         uint32_t value)
{
    unsigned segment = gfx_index >> 31 ? GLOBAL : bits(gfx_index, 16, 8);
    unsigned array = bits(gfx_index, 8, 8), instance = bits(gfx_index, 0, 8);
    if (block->scope >= WGP) {
        bool below_spi = bits(instance, 5, 1);
        unsigned wgp = bits(instance, 2, 3) + (below_spi ? 3 : 0);
        if (bits(instance, 1, 1) || (chip.generation == GFX10 ? !below_spi && wgp >= 3 : below_spi))
            return;
        instance = 2 * wgp + instance % 2;
    }
    if (segment <= GLOBAL && exists(block, segment, array, instance))
        selects[block - blocks][segment][array][instance][number] = value;
}

/* What the counter counts, or 0. */
static unsigned find_event(const struct block *block, const uint32_t *registers, unsigned counter)
{
    bool is_cpf = !strcmp(block->name, "CPF");
    if (block->scope == ENGINE) {
        uint32_t select = counter < 16 ? registers[counter / 2] : 0;
        return bits(select, 20, 4) == 3
                   ? bits(select, 0, 9) | (counter % 2 ? UPPER_HALF : LOWER_HALF)
                   : 0;
    }
    if (block->scope == WGP)
        return counter < 16 && bits(registers[counter], 20, 4) == 1 ? bits(registers[counter], 0, 9)
                                                                    : 0;
    /* CPF's two registers are in the other order. */
    if (counter / 2 >= block->select_count ||
        bits(registers[(counter / 4 * 2) ^ is_cpf], 20, 4) != 1)
        return 0;
    unsigned event = bits(registers[(counter / 2) ^ is_cpf], counter % 2 * 10, 10);
    return event && is_cpf ? event | COUNTS_CYCLES : event;
}

/* Also names it in `text`. */
static unsigned resolve(unsigned segment, uint32_t mux, FILE *text)
{
    bool is_old = chip.generation < GFX11;
    unsigned counter = bits(mux, 0, is_old ? 6 : 5), instance = bits(mux, is_old ? 11 : 5, 5);
    unsigned number = is_old ? bits(mux, 6, 4) : bits(mux, 11, 5), array = bits(mux, 10, 1);
    for (const struct block *block = blocks; block < blocks + COUNT_OF(blocks); block++) {
        if (!has_block(block) || block->mux != number || !exists(block, segment, array, instance))
            continue;
        unsigned event =
            find_event(block, selects[block - blocks][segment][array][instance], counter);
        if (event && !(event & UPPER_HALF) && options.log_counters)
            fprintf(text, "%s['%s',%u,%u,%u,%u]", ftell(text) ? "," : "", block->name,
                    event & EVENT_MASK, segment, array, instance);
        return event && !strcmp(block->name, "GL2C") ? event | FROM_L2 : event;
    }
    return 0;
}

static unsigned segment_lines(unsigned segment)
{
    bool works = bits(chip.working_engines, segment, 1);
    if (chip.generation < GFX11)
        return segment == GLOBAL ? bits(rlc_value(GFX10_GLOBAL_SIZE), 8, 8)
                                 : bits(rlc_value(GFX10_ENGINE_SIZES), 8 * segment, 8);
    if (segment == GLOBAL)
        return bits(rlc_value(GFX11_SEGMENT_SIZE), 16, 8);
    return works || chip.generation < GFX12 ? rlc_value(GFX11_SEGMENT_SIZE) >> 24 : 0;
}

static bool lay_out(FILE *text)
{
    unsigned count = 0;
    for (unsigned i = 0; i <= chip.engine_count; i++) {
        unsigned segment = i ? i - 1 : GLOBAL, values = segment_lines(segment) * LINE_VALUES;
        if (values > SEGMENT_VALUES || count + values > COUNT_OF(ring.values))
            return violation("a counter sample is too long");
        for (unsigned at = 0; at < values; at++) {
            unsigned event = i || at >= 4 ? resolve(segment, muxes[segment][at], text) : 0;
            if (event && muxes[segment][at] % 2 != at / LINE_VALUES % 2)
                return violation("a counter is on a line of the other parity");
            ring.values[count++] = (uint16_t)event;
        }
    }
    ring.lines = count / LINE_VALUES;
    uint32_t stated = chip.generation < GFX11 ? bits(rlc_value(GFX10_GLOBAL_SIZE), 0, 8)
                                              : bits(rlc_value(GFX11_SEGMENT_SIZE), 0, 16);
    if (stated != ring.lines)
        return violation("a counter sample has %u lines, not %u", ring.lines, stated);
    for (unsigned i = 0; i < 4; i++) {
        if (muxes[GLOBAL][i] != (chip.generation < GFX11 ? 0xf0f0 : 0xf840 + i))
            return violation("a counter sample does not begin with its timestamp");
    }
    return true;
}

/* With `traffic_bytes`, each slice of the L2 cache makes requests of 64 bytes, and nothing else. */
static uint16_t count_traffic(unsigned event)
{
    /* GL2C_PERF_SEL_EA_RDREQ_64B, EA_WRREQ and EA_WRREQ_64B. */
    static const unsigned events[][3] = {
        {0x5a, 0x4b, 0x4c}, {0x64, 0x53, 0x55}, {0x93, 0x6c, 0x72}};
    const unsigned *own = events[chip.generation == GFX10 ? 0 : chip.generation < GFX12 ? 1 : 2];
    uint64_t slices = (uint64_t)__builtin_popcountll(chip.l2_slices);
    uint64_t requests = ring.counted_ns * ring.mhz / 1000 * options.traffic_bytes / 64 / slices;
    bool counts = event == own[0] || event == own[1] || event == own[2];
    return counts ? (uint16_t)smaller(requests, UINT16_MAX) : 0;
}

static uint16_t count_of(unsigned event)
{
    if (event & FROM_L2 && options.traffic_bytes)
        return count_traffic(event & EVENT_MASK);
    uint64_t cycles = (event & COUNTS_CYCLES ? ring.busy_ns : ring.counted_ns) * ring.mhz / 1000;
    uint64_t count = event & COUNTS_CYCLES ? cycles
                     : event ? cycles * (600 - (event & EVENT_MASK)) * options.counter_scale / 4096
                             : 0;
    if (event & (UPPER_HALF | LOWER_HALF))
        return (uint16_t)(event & UPPER_HALF ? count >> 16 : count);
    return (uint16_t)smaller(count, UINT16_MAX);
}

static bool write_sample(const struct processor *processor, uint64_t ns)
{
    /* Rings do not share one time here, as they do in hardware. */
    ring.last_ns = ns > ring.last_ns + 20 ? ns : ring.last_ns + 20;
    uint16_t sample[COUNT_OF(ring.values)];
    for (unsigned i = 0; i < ring.lines * LINE_VALUES; i++)
        sample[i] = ring.busy_ns ? count_of(ring.values[i]) : 0;
    uint64_t timestamp = chip_timestamp(ring.last_ns), room = ring.size - LINE_BYTES;
    memcpy(sample, &timestamp, sizeof(timestamp));
    ring.busy_ns = ring.counted_ns = 0;
    if (options.mute_counters)
        return true;

    /* The ring is written through the address space that started it. */
    const struct view own = {.serial = processor->view->serial};
    const struct view *view = processor->view->space ? &own : processor->view;
    uint64_t bytes = (uint64_t)ring.lines * LINE_BYTES, first = smaller(bytes, room - ring.written);
    uint64_t data = ring.address + LINE_BYTES;
    bool ok = memory_write(view, "counters", data + ring.written, sample, (size_t)first) &&
              memory_write(view, "counters", data, (char *)sample + first, (size_t)(bytes - first));
    ring.written = (ring.written + bytes) % room;
    bool counts_lines = chip.generation == GFX11 || chip.generation == GFX11_5;
    uint32_t pointer = (uint32_t)(counts_lines ? ring.written / LINE_BYTES : ring.written);
    return ok && memory_write(view, "counters", ring.address, &pointer, sizeof(pointer));
}

/* Idle time gives samples only with `idle_samples`. Otherwise one sample stands for it all. */
static bool idle_until(const struct processor *processor, uint64_t ns)
{
    bool ok = true;
    if (!options.idle_samples && ns > ring.last_ns + 2 * ring.interval_ns) {
        ok = !ring.busy_ns || write_sample(processor, ring.last_ns + ring.interval_ns);
        return ok && write_sample(processor, ns);
    }
    while (ok && ring.last_ns + ring.interval_ns <= ns)
        ok = write_sample(processor, ring.last_ns + ring.interval_ns);
    return ok;
}

bool counters_work(struct processor *processor, bool is_draw, uint64_t ns)
{
    if (!is_counting)
        return true;
    job_had_work = true;
    bool counted = is_draw ? counts_draws : processor->registers[COMPUTE_PERFCOUNT_ENABLE / 4] & 1;
    if (!counted)
        log_record("uncounted", "'ring':%u", processor->job->ring);
    uint64_t at = processor->clock_ns - ns;
    bool ok = idle_until(processor, at);
    at = at > ring.last_ns ? at : ring.last_ns;
    while (ok && ns) {
        uint64_t next = ring.last_ns + ring.interval_ns, part = smaller(ns, next - at);
        ring.busy_ns += part;
        ring.counted_ns += counted ? part : 0;
        at += part;
        ns -= part;
        if (at == next)
            ok = write_sample(processor, next);
    }
    return ok;
}

bool counters_end_job(const struct processor *processor)
{
    bool is_followed_by_idle = is_counting && job_had_work;
    job_had_work = false;
    if (!is_followed_by_idle)
        return true;
    uint64_t count = ring.size / LINE_BYTES / ring.lines * options.idle_percent / 100;
    bool ok = true;
    while (ok && count--)
        ok = write_sample(processor, ring.last_ns + ring.interval_ns);
    return ok;
}

static bool start(const struct processor *processor)
{
    kernel_lock();
    bool has_vmid = context_has_vmid();
    ring.mhz = chip_shader_mhz(context_pstate());
    kernel_unlock();
    uint32_t interval = rlc_value(RLC_FIRST) >> 16;
    ring.address = (uint64_t)bits(rlc_value(RING_BASE_HI), 0, 16) << 32 | rlc_value(RING_BASE_LO);
    ring.size = rlc_value(RING_SIZE);
    ring.interval_ns = (uint64_t)interval * 1000 / ring.mhz;
    ring.written = ring.busy_ns = ring.counted_ns = 0;
    ring.last_ns = processor->clock_ns;
    if (!has_vmid)
        return violation("counters without a reserved VMID");
    if (interval < 32 || (ring.address | ring.size) % LINE_BYTES ||
        ring.size < 2 * (uint64_t)LINE_BYTES)
        return violation("the counters' interval or ring is not valid");

    char *list = NULL;
    size_t length = 0;
    FILE *text = checked(open_memstream(&list, &length));
    is_counting =
        lay_out(text) && memory_check(processor->view, "counters", ring.address, ring.size, true);
    fclose(text);
    log_record("counters", "'interval':%u,'size':%" PRIu64 ",'lines':%u,'values':[%s]", interval,
               ring.size, ring.lines, list);
    free(list);
    return is_counting;
}

static bool change_state(const struct processor *processor, unsigned state)
{
    if (state == STATE_STOPPED && chip.generation < GFX11)
        return violation("GFX10's SQ counters were stopped, and are now stuck");
    if (state == STATE_COUNTING)
        return is_counting || start(processor);
    if (!is_counting)
        return true;
    is_counting = false;
    return idle_until(processor, processor->clock_ns) &&
           write_sample(processor, ring.last_ns + ring.interval_ns);
}

/* False if it is no mux register. */
static bool write_mux(uint32_t gfx_index, uint32_t address, uint32_t value)
{
    uint32_t global = chip.generation < GFX11 ? 0x37224 : 0x37220;
    uint32_t engine = chip.generation < GFX11 ? 0x3721c : 0x37228;
    unsigned segment = address == global + 4 ? GLOBAL : bits(gfx_index, 16, 3);
    if (address == global || address == engine)
        mux_at = value;
    else if (address != global + 4 && address != engine + 4)
        return false;
    else if (mux_at < SEGMENT_VALUES / 2)
        memcpy(&muxes[segment][2 * (size_t)mux_at++], &value, sizeof(value));
    return true;
}

bool counters_write(struct processor *processor, uint32_t gfx_index, uint32_t address,
                    uint32_t value)
{
    if (chip.generation < GFX10 || address < 0x36000 || write_mux(gfx_index, address, value))
        return true;
    for (const struct block *block = blocks; block < blocks + COUNT_OF(blocks); block++) {
        if (has_block(block) && (address - block->selects) / 4 < block->select_count) {
            write_select(block, gfx_index, (address - block->selects) / 4, value);
            if (options.log_counters)
                log_record("select", "'register':%u,'value':%u", address, value);
            return true;
        }
    }
    bool is_rlc = address >= RLC_FIRST && address < RLC_END;
    if (is_rlc)
        rlc[(address - RLC_FIRST) / 4] = value;
    if (options.log_counters && (is_rlc || address == CP_PERFMON_CNTL ||
                                 address == SQ_PERFCOUNTER_CTRL || address == SQG_PERFCOUNTER_CTRL))
        log_record("counter_write", "'register':%u,'value':%u", address, value);
    return address != CP_PERFMON_CNTL || change_state(processor, bits(value, 4, 4));
}

bool counters_event(struct processor *processor, uint32_t event)
{
    if (event == EVENT_STOP && chip.generation == GFX11)
        return violation("GFX11 was sent PERFCOUNTER_STOP");
    if (event == EVENT_STOP && options.log_counters)
        log_record("counter_write", "'register':0,'value':%u", event);
    if ((event == EVENT_START || event == EVENT_STOP) && !processor->is_compute)
        counts_draws = event == EVENT_START;
    return true;
}
