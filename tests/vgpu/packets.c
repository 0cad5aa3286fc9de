/* SPDX-License-Identifier: MIT */
#include "packets.h"

#include "builtins.h"
#include "chip.h"
#include "log.h"
#include "tracer.h"
#include "work.h"

#include <inttypes.h>

#define CONFIG_REGISTERS 0x8000
#define CONTEXT_REGISTERS 0x28000
#define UCONFIG_REGISTERS 0x30000

#define COMPUTE_NUM_THREAD_X 0xb81c

#define HANG_NS UINT64_C(60000000000)
#define QUERY_VALID (UINT64_C(1) << 63)
#define ANY_LENGTH 0x4001

enum {
    EVENT_VS_PARTIAL_FLUSH = 15,
    EVENT_PS_PARTIAL_FLUSH = 16,
    EVENT_ZPASS_DONE = 21,
    EVENT_STREAMOUT_STATS = 32,
    EVENT_PIXEL_PIPE_STAT_DUMP = 57,
};

/* The sources and destinations of COPY_DATA and WRITE_DATA. */
enum {
    SELECT_REGISTER = 0,
    SELECT_GDS = 3,
    SELECT_PRIVILEGED_REGISTER = 4,
    SELECT_IMMEDIATE = 5, /* As a destination, memory. */
    SELECT_TIMESTAMP = 9,
};

struct kind {
    const char *name;
    uint32_t min_length, max_length;
    bool is_graphics_only;
    bool (*execute)(struct processor *processor, const struct packet *packet);
    /* For register packets, where their space starts. For others, the dword that holds the count
     * of items, or the bit of a dword (32 * dword + bit) that asks for a marker event. */
    uint32_t detail;
};

static const struct kind kinds[256];

static uint32_t detail(const struct packet *packet)
{
    return kinds[bits(packet->dwords[0], 8, 8)].detail;
}

static bool write_register(struct processor *processor, uint32_t address, uint32_t value,
                           bool privileged)
{
    if (address >= REGISTER_SPACE)
        return violation("there is no register %#x", address);
    processor->registers[address / 4] = value;
    if ((address - COMPUTE_ARGUMENTS) / 4 < COMPUTE_ARGUMENT_COUNT)
        processor->fresh_arguments |= 1u << (address - COMPUTE_ARGUMENTS) / 4;
    return tracer_write(processor, address, value, privileged);
}

static bool set_register(struct processor *processor, const struct packet *packet, uint32_t offset,
                         uint32_t value)
{
    return write_register(processor, detail(packet) + 4 * offset, value, false);
}

static bool set_run(struct processor *processor, const struct packet *packet)
{
    bool ok = true;
    for (uint32_t i = 2; ok && i < packet->length; i++)
        ok = set_register(processor, packet, bits(packet->dwords[1], 0, 16) + i - 2,
                          packet->dwords[i]);
    return ok;
}

static bool set_pairs(struct processor *processor, const struct packet *packet)
{
    bool ok = true;
    for (uint32_t i = 1; ok && i + 1 < packet->length; i += 2)
        ok = set_register(processor, packet, bits(packet->dwords[i], 0, 16), packet->dwords[i + 1]);
    return ok;
}

static bool set_packed_pairs(struct processor *processor, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    bool ok = true;
    for (uint32_t i = 2; ok && i + 2 < packet->length; i += 3)
        ok = set_register(processor, packet, bits(dwords[i], 0, 16), dwords[i + 1]) &&
             set_register(processor, packet, dwords[i] >> 16, dwords[i + 2]);
    return ok;
}

static bool store(struct processor *processor, const struct packet *packet, uint64_t address,
                  const void *data, size_t size)
{
    if (address % 4)
        return violation("%s: address %#" PRIx64 " is not aligned", packet->name, address);
    return memory_write(processor->view, packet->name, address, data, size);
}

static bool write_data(struct processor *processor, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    uint32_t destination = bits(dwords[1], 8, 4);
    if (destination == SELECT_GDS)
        return true;
    if (destination != SELECT_REGISTER)
        return store(processor, packet, packet_address(dwords + 2), dwords + 4,
                     (packet->length - 4) * sizeof(*dwords));

    uint32_t step = bits(dwords[1], 16, 1) ? 0 : 1;
    bool ok = true;
    for (uint32_t i = 4; ok && i < packet->length; i++)
        ok = write_register(processor, 4 * (dwords[2] + step * (i - 4)), dwords[i], false);
    return ok;
}

static bool copy_data(struct processor *processor, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    uint32_t source = bits(dwords[1], 0, 4), destination = bits(dwords[1], 8, 4);
    size_t size = bits(dwords[1], 16, 1) ? 8 : 4;

    uint64_t value = 0;
    if (source == SELECT_REGISTER || source == SELECT_PRIVILEGED_REGISTER) {
        uint32_t read = 0;
        if (tracer_owns(4 * dwords[2]) && !tracer_read(processor, 4 * dwords[2], &read))
            return false;
        value = read;
    } else if (source == SELECT_IMMEDIATE) {
        value = dwords[2] | (uint64_t)dwords[3] << 32;
    } else if (source == SELECT_TIMESTAMP) {
        processor->clock_ns += options.timestamp_ns;
        value = chip_timestamp(processor->clock_ns);
    } else if (source != SELECT_GDS && !memory_read(processor->view, packet->name,
                                                    packet_address(dwords + 2), &value, size)) {
        return false;
    }

    if (destination == SELECT_REGISTER || destination == SELECT_PRIVILEGED_REGISTER)
        return write_register(processor, 4 * dwords[4], (uint32_t)value,
                              destination == SELECT_PRIVILEGED_REGISTER);
    return destination == SELECT_GDS ||
           store(processor, packet, packet_address(dwords + 4), &value, size);
}

static bool dma_data(struct processor *processor, const struct packet *packet)
{
    enum {
        GDS = 1,
        DATA_OR_NOWHERE = 2
    };
    const uint32_t *dwords = packet->dwords;
    uint32_t source = bits(dwords[1], 29, 2), destination = bits(dwords[1], 20, 2);
    uint32_t size = bits(dwords[6], 0, chip.generation >= GFX9 ? 26 : 21);
    uint64_t from = packet_address(dwords + 2), to = packet_address(dwords + 4);

    /* Before GFX9 a prefetch is a copy onto itself. */
    if (source == GDS || destination == GDS || destination == DATA_OR_NOWHERE ||
        (source != DATA_OR_NOWHERE && from == to))
        return true;
    if (source == DATA_OR_NOWHERE)
        return memory_fill(processor->view, packet->name, to, dwords[2], size);
    processor->copied_bytes += size;
    processor->copy_is_pending = !bits(dwords[1], 31, 1); /* CP_SYNC */
    return memory_copy(processor->view, packet->name, to, from, size);
}

static bool atomic_mem(struct processor *processor, const struct packet *packet)
{
    enum {
        COMPARE_SWAP = 8,
        ADD = 15,
        SUBTRACT = 16,
        NO_RETURN = 64
    };
    const uint32_t *dwords = packet->dwords;
    uint64_t address = packet_address(dwords + 2);
    uint32_t value;
    if (!memory_read(processor->view, packet->name, address, &value, sizeof(value)))
        return false;

    switch (bits(dwords[1], 0, 7) & ~(uint32_t)NO_RETURN) {
    case COMPARE_SWAP:
        value = value == dwords[6] ? dwords[4] : value;
        break;
    case ADD:
        value += dwords[4];
        break;
    case SUBTRACT:
        value -= dwords[4];
        break;
    default:
        return violation("atomic operation %u is not modelled", bits(dwords[1], 0, 7));
    }
    return store(processor, packet, address, &value, sizeof(value));
}

static bool satisfies(uint32_t function, uint32_t value, uint32_t reference)
{
    const bool results[8] = {
        true,
        value<reference, value <= reference, value == reference, value != reference,
              value >= reference, value>
            reference,
    };
    return results[function];
}

static bool wait_reg_mem(struct processor *processor, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    uint32_t function = bits(dwords[1], 0, 3), reference = dwords[4], mask = dwords[5], value;

    if (!bits(dwords[1], 4, 2)) {
        uint32_t address = 4 * dwords[2];
        if (!tracer_owns(address))
            return true;
        return tracer_poll(processor, address, function, reference, mask, &value) &&
               (satisfies(function, value & mask, reference) ||
                violation("the poll of register %#x for mask %#x never ends", address, mask));
    }

    uint64_t address = packet_address(dwords + 2), deadline_ns = now_ns() + HANG_NS;
    while (memory_read(processor->view, packet->name, address, &value, sizeof(value))) {
        if (satisfies(function, value & mask, reference))
            return true;
        if (now_ns() > deadline_ns)
            return violation("the poll of address %#" PRIx64 " never ends", address);
        processor_yield(processor);
    }
    return false;
}

/* Each render back end writes a counter, 16 bytes from the last. No sample ever passes. */
static bool dump_occlusion(struct processor *processor, const struct packet *packet)
{
    uint64_t address = packet_address(packet->dwords + packet->length - 2), count = QUERY_VALID;
    bool ok = true;
    for (uint32_t left = chip.back_ends; ok && left; left >>= 1, address += 16)
        ok = !(left & 1) || store(processor, packet, address, &count, sizeof(count));
    return ok;
}

static bool event_write(struct processor *processor, const struct packet *packet)
{
    uint32_t event = bits(packet->dwords[1], 0, 6);
    if (processor->is_compute &&
        (event == EVENT_VS_PARTIAL_FLUSH || event == EVENT_PS_PARTIAL_FLUSH ||
         event == EVENT_TRACE_START || event == EVENT_TRACE_STOP))
        return violation("event %u hangs a compute ring", event);
    if (!tracer_event(processor, event))
        return false;
    if (packet->length < 4)
        return true;

    if (event == EVENT_ZPASS_DONE || event == EVENT_PIXEL_PIPE_STAT_DUMP)
        return dump_occlusion(processor, packet);
    const uint64_t counts[] = {QUERY_VALID, QUERY_VALID};
    return (event != EVENT_STREAMOUT_STATS && event > 3) ||
           store(processor, packet, packet_address(packet->dwords + 2), counts, sizeof(counts));
}

static bool end_of_pipe(struct processor *processor, const struct packet *packet, uint32_t select,
                        const uint32_t *address, const uint32_t *data)
{
    enum {
        DATA_32 = 1,
        DATA_64 = 2,
        TIMESTAMP = 3
    };
    if (!tracer_event(processor, bits(packet->dwords[1], 0, 6)))
        return false;
    if (select == TIMESTAMP) {
        processor->clock_ns += options.timestamp_ns;
        uint64_t timestamp = chip_timestamp(processor->clock_ns);
        return store(processor, packet, packet_address(address), &timestamp, sizeof(timestamp));
    }
    return (select != DATA_32 && select != DATA_64) ||
           store(processor, packet, packet_address(address), data, select * sizeof(*data));
}

static bool release_mem(struct processor *processor, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    return end_of_pipe(processor, packet, dwords[2] >> 29, dwords + 3, dwords + 5);
}

static bool event_write_eop(struct processor *processor, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    return end_of_pipe(processor, packet, dwords[3] >> 29, dwords + 2, dwords + 4);
}

static bool event_write_eos(struct processor *processor, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    return end_of_pipe(processor, packet, dwords[3] >> 29 == 2, dwords + 2, dwords + 4);
}

static bool set_predication(struct processor *processor, const struct packet *packet)
{
    enum {
        BOOL64 = 3,
        BOOL32 = 4
    };
    const uint32_t *dwords = packet->dwords;
    uint32_t control = dwords[chip.generation >= GFX9 ? 1 : 2], operation = bits(control, 16, 3);
    uint64_t address = chip.generation >= GFX9 ? packet_address(dwords + 2)
                                               : dwords[1] | (uint64_t)bits(control, 0, 8) << 32;
    processor->skips_predicated = false;
    if (operation != BOOL64 && operation != BOOL32)
        return true;

    uint64_t value = 0;
    if (!memory_read(processor->view, packet->name, address, &value, operation == BOOL64 ? 8 : 4))
        return false;
    processor->skips_predicated = (value != 0) != bits(control, 8, 1);
    return true;
}

static bool num_instances(struct processor *processor, const struct packet *packet)
{
    processor->instances = packet->dwords[1];
    return true;
}

static bool mark_if_asked(struct processor *processor, const struct packet *packet)
{
    uint32_t bit = detail(packet);
    return !bit || !bits(packet->dwords[bit / 32], bit % 32, 1) ||
           tracer_event(processor, EVENT_TRACE_MARKER);
}

static bool draw(struct processor *processor, const struct packet *packet)
{
    uint64_t items = (uint64_t)packet->dwords[detail(packet)] * processor->instances;
    return work_draw(processor, packet->name, items);
}

static bool dispatch(struct processor *processor, const struct packet *packet)
{
    enum {
        PARTIAL_TG_EN = 1 << 1,
        USE_THREAD_DIMENSIONS = 1 << 5,
        CS_W32_EN = 1 << 15
    };
    const uint32_t *groups = packet->dwords + 1;
    uint32_t sizes = processor->registers[COMPUTE_NUM_THREAD_X / 4];
    if (groups[3] & PARTIAL_TG_EN && groups[0] && groups[1] == 1 && groups[2] == 1)
        builtins_run(processor, (groups[0] - 1) * bits(sizes, 0, 13) + (sizes >> 16));

    uint64_t items = (uint64_t)groups[0] * groups[1] * groups[2], threads = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        threads *= bits(processor->registers[COMPUTE_NUM_THREAD_X / 4 + axis], 0, 13);
    uint64_t lanes = groups[3] & CS_W32_EN ? 32 : 64;
    bool has_whole_groups = !(groups[3] & (PARTIAL_TG_EN | USE_THREAD_DIMENSIONS));
    return work_dispatch(processor, packet->name, items,
                         has_whole_groups ? items * ((threads + lanes - 1) / lanes) : 0);
}

/* No shader runs, so arguments that one would have written are missing: indirect work counts as
 * one item. */
static bool draw_indirect(struct processor *processor, const struct packet *packet)
{
    return work_draw(processor, packet->name, 1) && mark_if_asked(processor, packet);
}

static bool dispatch_indirect(struct processor *processor, const struct packet *packet)
{
    return work_dispatch(processor, packet->name, 1, 0) && mark_if_asked(processor, packet);
}

static const struct kind kinds[256] = {
    [OP_NOP] = {"NOP", 2, ANY_LENGTH},
    [0x11] = {"SET_BASE", 4, 4},
    [0x12] = {"CLEAR_STATE", 2, 2, true},
    [0x13] = {"INDEX_BUFFER_SIZE", 2, 2, true},
    [0x15] = {"DISPATCH_DIRECT", 5, 5, false, dispatch},
    [0x16] = {"DISPATCH_INDIRECT", 3, 4, false, dispatch_indirect},
    [0x1e] = {"ATOMIC_MEM", 9, 9, false, atomic_mem},
    [0x20] = {"SET_PREDICATION", 3, 4, true, set_predication},
    [OP_COND_EXEC] = {"COND_EXEC", 4, 5},
    [0x24] = {"DRAW_INDIRECT", 5, 5, true, draw_indirect},
    [0x25] = {"DRAW_INDEX_INDIRECT", 5, 5, true, draw_indirect},
    [0x26] = {"INDEX_BASE", 3, 3, true},
    [0x27] = {"DRAW_INDEX_2", 6, 6, true, draw, 4},
    [0x28] = {"CONTEXT_CONTROL", 3, 3, true},
    [0x2a] = {"INDEX_TYPE", 2, 2, true},
    [0x2c] = {"DRAW_INDIRECT_MULTI", 10, 10, true, draw_indirect, 32 * 4 + 29},
    [0x2d] = {"DRAW_INDEX_AUTO", 3, 3, true, draw, 1},
    [0x2f] = {"NUM_INSTANCES", 2, 2, true, num_instances},
    [0x34] = {"STRMOUT_BUFFER_UPDATE", 6, 6, true},
    [0x35] = {"DRAW_INDEX_OFFSET_2", 5, 5, true, draw, 3},
    [0x37] = {"WRITE_DATA", 5, ANY_LENGTH, false, write_data},
    [0x38] = {"DRAW_INDEX_INDIRECT_MULTI", 10, 10, true, draw_indirect, 32 * 4 + 29},
    [0x3c] = {"WAIT_REG_MEM", 7, 7, false, wait_reg_mem},
    [OP_INDIRECT_BUFFER] = {"INDIRECT_BUFFER", 4, 4},
    [0x40] = {"COPY_DATA", 6, 6, false, copy_data},
    [0x41] = {"CP_DMA", 6, 6},
    [0x42] = {"PFP_SYNC_ME", 2, 2, true},
    [0x43] = {"SURFACE_SYNC", 5, 5},
    [OP_EVENT_WRITE] = {"EVENT_WRITE", 2, 4, false, event_write},
    [0x47] = {"EVENT_WRITE_EOP", 6, 6, false, event_write_eop},
    [0x48] = {"EVENT_WRITE_EOS", 5, 5, false, event_write_eos},
    [0x49] = {"RELEASE_MEM", 7, 8, false, release_mem},
    [0x4c] = {"DISPATCH_MESH_INDIRECT_MULTI", 9, 9, true, draw_indirect, 32 * 3 + 29},
    [0x4d] = {"DISPATCH_TASKMESH_GFX", 4, 4, true, draw_indirect, 32 * 2 + 31},
    [0x4e] = {"DISPATCH_MESH_DIRECT", 5, 5, true, draw_indirect},
    [0x50] = {"DMA_DATA", 7, 7, false, dma_data},
    [0x51] = {"CONTEXT_REG_RMW", 4, 4, true},
    [0x58] = {"ACQUIRE_MEM", 7, 8},
    [0x63] = {"LOAD_SH_REG_INDEX", 5, 5},
    [0x68] = {"SET_CONFIG_REG", 3, ANY_LENGTH, false, set_run, CONFIG_REGISTERS},
    [0x69] = {"SET_CONTEXT_REG", 3, ANY_LENGTH, true, set_run, CONTEXT_REGISTERS},
    [OP_SET_SH_REG] = {"SET_SH_REG", 3, ANY_LENGTH, false, set_run, SH_REGISTERS},
    [0x79] = {"SET_UCONFIG_REG", 3, ANY_LENGTH, false, set_run, UCONFIG_REGISTERS},
    [0x7a] = {"SET_UCONFIG_REG_INDEX", 3, ANY_LENGTH, false, set_run, UCONFIG_REGISTERS},
    [0x9b] = {"SET_SH_REG_INDEX", 3, ANY_LENGTH, false, set_run, SH_REGISTERS},
    [0x9f] = {"LOAD_CONTEXT_REG_INDEX", 5, 5, true},
    [0xa9] = {"DISPATCH_TASK_STATE_INIT", 3, 3},
    [0xaa] = {"DISPATCH_TASKMESH_DIRECT_ACE", 6, 6, false, dispatch},
    [0xad] = {"DISPATCH_TASKMESH_INDIRECT_MULTI_ACE", 11, 11, false, dispatch_indirect, 32 * 4},
    [0xb1] = {"EVENT_WRITE_ZPASS", 3, 3, true, dump_occlusion},
    [0xb8] = {"SET_CONTEXT_REG_PAIRS", 3, ANY_LENGTH, true, set_pairs, CONTEXT_REGISTERS},
    [0xb9] = {"SET_CONTEXT_REG_PAIRS_PACKED", 5, ANY_LENGTH, true, set_packed_pairs,
              CONTEXT_REGISTERS},
    [0xba] = {"SET_SH_REG_PAIRS", 3, ANY_LENGTH, false, set_pairs, SH_REGISTERS},
    [0xbb] = {"SET_SH_REG_PAIRS_PACKED", 5, ANY_LENGTH, true, set_packed_pairs, SH_REGISTERS},
    [0xbd] = {"SET_SH_REG_PAIRS_PACKED_N", 5, ANY_LENGTH, true, set_packed_pairs, SH_REGISTERS},
    [0xbe] = {"SET_UCONFIG_REG_PAIRS", 3, ANY_LENGTH, false, set_pairs, UCONFIG_REGISTERS},
    [0xef] = {"UPDATE_DB_SUMMARIZER_TIMEOUT", 2, 2, true},
};

bool packet_check(const struct processor *processor, struct packet *packet)
{
    const struct kind *kind = &kinds[bits(packet->dwords[0], 8, 8)];
    packet->name = kind->name;
    if (!kind->name)
        return violation("unknown packet %#x", packet->dwords[0]);
    if (packet->length < kind->min_length || packet->length > kind->max_length)
        return violation("%s cannot have %u dwords", kind->name, packet->length);
    if (kind->is_graphics_only && processor->is_compute)
        return violation("%s on a compute ring", kind->name);
    return true;
}

bool packet_execute(struct processor *processor, const struct packet *packet)
{
    const struct kind *kind = &kinds[bits(packet->dwords[0], 8, 8)];
    return !kind->execute || kind->execute(processor, packet);
}
