/* SPDX-License-Identifier: MIT */
#include "ib_writer.h"

#include "sqtt/spm.h"

#define MAX_PIECE_DWORDS (PM4_IB_MAX_DWORDS & ~(PM4_IB_ALIGN_DWORDS - 1))

/* The second dword of an end-of-pipe event: write the clock, and have the write confirmed. */
#define EOP_DATA_SEL_TIMESTAMP (3u << 29)
#define EOP_INT_SEL_AFTER_CONFIRM (3u << 24)
#define WRITE_CLOCK (EOP_DATA_SEL_TIMESTAMP | EOP_INT_SEL_AFTER_CONFIRM)

static uint32_t min_u32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

void ib_writer_begin(struct ib_writer *writer, enum pm4_ring ring, uint32_t chain_flags)
{
    writer->ring = ring;
    writer->chain_flags = PM4_IB_CHAIN | PM4_IB_VALID | chain_flags;
    /* Without this flag the CP drops a write that repeats a register's last value. */
    writer->register_flags =
        writer->level >= GFX10 && ring == PM4_RING_GRAPHICS ? PM4_RESET_FILTER_CAM : 0;
    writer->result = STREAM_OK;
    writer->next = writer->end = writer->chain_size = NULL;
}

/* Ends the current piece of the chain. It is padded so that it ends aligned after `tail` more
 * dwords, whose address is returned. */
static uint32_t *close_piece(struct ib_writer *writer, uint32_t tail)
{
    struct copier_block *block = &writer->block;
    uint32_t used = (uint32_t)(writer->next - block->cpu) + tail;
    uint32_t size = (uint32_t)align_up(used ? used : 1, PM4_IB_ALIGN_DWORDS);
    uint32_t padding = size - used;
    if (padding) {
        memset(writer->next, 0, padding * sizeof(uint32_t));
        *writer->next = padding == 1 ? PM4_NOP_DWORD : pm4_header(PM4_NOP, padding - 1);
    }
    if (writer->chain_size)
        *writer->chain_size = writer->chain_flags | size;
    else
        writer->ib = (struct copier_ib){.address = block->address, .dwords = size};

    *block = (struct copier_block){
        .cpu = block->cpu + size,
        .address = block->address + size * sizeof(uint32_t),
        .dwords = block->dwords - size,
    };
    return block->cpu - tail;
}

static bool fail(struct ib_writer *writer, enum stream_result result)
{
    writer->result = result;
    writer->end = writer->next;
    return false;
}

bool ib_writer_grow(struct ib_writer *writer, uint32_t dwords)
{
    if (writer->result != STREAM_OK)
        return false;
    if (dwords > MAX_PIECE_DWORDS - PM4_IB_PACKET_DWORDS)
        return fail(writer, STREAM_MALFORMED);

    uint32_t *chain = writer->next ? close_piece(writer, PM4_IB_PACKET_DWORDS) : NULL;
    uint32_t needed = (uint32_t)align_up(dwords + PM4_IB_PACKET_DWORDS, PM4_IB_ALIGN_DWORDS);
    struct copier_block block = writer->block;
    if (block.dwords < needed && !writer->client->allocate(writer->client->user, needed, &block))
        return fail(writer, STREAM_OUT_OF_MEMORY);
    if (chain) {
        chain[0] = pm4_header(PM4_INDIRECT_BUFFER, PM4_IB_PACKET_DWORDS - 1);
        chain[1] = (uint32_t)block.address;
        chain[2] = (uint32_t)(block.address >> 32);
        writer->chain_size = &chain[3];
    }
    block.dwords &= ~(PM4_IB_ALIGN_DWORDS - 1);
    writer->block = block;
    writer->next = block.cpu;
    writer->end = block.cpu + min_u32(block.dwords, MAX_PIECE_DWORDS) - PM4_IB_PACKET_DWORDS;
    return true;
}

struct copier_ib ib_writer_end(struct ib_writer *writer, const uint32_t *chain)
{
    if (writer->result != STREAM_OK || (!writer->next && !ib_writer_grow(writer, 0)))
        return (struct copier_ib){0};
    uint32_t *tail = close_piece(writer, chain ? PM4_IB_PACKET_DWORDS : 0);
    if (chain)
        memcpy(tail, chain, PM4_IB_PACKET_DWORDS * sizeof(*chain));
    writer->next = writer->end = writer->chain_size = NULL;
    return writer->ib;
}

void ib_writer_label(struct ib_writer *writer, enum marker_label kind, const char *text)
{
    uint32_t head = MARKER_LABEL | marker_put(MARKER_LABEL_KIND, kind);
    if (kind == MARKER_LABEL_POP) {
        IB_WRITER_MARKER(writer, head);
        return;
    }
    uint32_t bytes = (uint32_t)strlen(text);
    IB_WRITER_MARKER(writer, head, (uint32_t)align_up(bytes, sizeof(uint32_t)));
    for (uint32_t at = 0; at < bytes;) {
        uint32_t part[MARKER_DWORDS_PER_PACKET] = {0};
        uint32_t size = min_u32(bytes - at, sizeof(part));
        memcpy(part, text + at, size);
        ib_writer_marker(writer, part, (size + 3) / 4);
        at += size;
    }
}

static void put_packets(struct ib_writer *writer, const struct pm4_builder *packets)
{
    ib_writer_put(writer, packets->dwords, (uint32_t)packets->count);
}

void ib_writer_enable_counters(struct ib_writer *writer)
{
    uint32_t dwords[SPM_ENABLE_MAX_DWORDS];
    struct pm4_builder packets = {.dwords = dwords, .capacity = ARRAY_LENGTH(dwords)};
    spm_emit_enable(&packets, writer->ring);
    put_packets(writer, &packets);
}

void ib_writer_timestamp_top(struct ib_writer *writer, uint64_t address)
{
    uint32_t dwords[6];
    struct pm4_builder packets = {.dwords = dwords, .capacity = ARRAY_LENGTH(dwords)};
    PM4_PACKET(&packets, PM4_COPY_DATA, 0,
               PM4_COPY(PM4_COPY_TIMESTAMP, PM4_COPY_MEMORY) | PM4_COPY_64_BITS | PM4_COPY_CONFIRM,
               0, 0, PM4_ADDRESS(address));
    put_packets(writer, &packets);
}

static void gfx8_event_at_bottom(struct pm4_builder *packets, uint64_t address)
{
    PM4_PACKET(packets, PM4_EVENT_WRITE_EOP, 0, PM4_EVENT_AT_BOTTOM, (uint32_t)address,
               (uint32_t)((address & PM4_ADDRESS_MASK) >> 32) | WRITE_CLOCK, 0, 0);
}

/* The packets and workarounds are those of Mesa's ac_emit_cp_release_mem. */
void ib_writer_timestamp_bottom(struct ib_writer *writer, uint64_t address)
{
    uint32_t dwords[12];
    struct pm4_builder packets = {.dwords = dwords, .capacity = ARRAY_LENGTH(dwords)};
    uint64_t scratch = writer->client->scratch_address;
    bool graphics = writer->ring == PM4_RING_GRAPHICS;

    if (writer->level == GFX8 && graphics) {
        /* Only a second event finds every engine idle. */
        gfx8_event_at_bottom(&packets, scratch);
        gfx8_event_at_bottom(&packets, address);
    } else if (writer->level == GFX8) {
        PM4_PACKET(&packets, PM4_RELEASE_MEM, 0, PM4_EVENT_AT_BOTTOM, WRITE_CLOCK,
                   PM4_ADDRESS(address), 0, 0);
    } else {
        /* GFX9 hangs unless the occlusion counters are dumped just before. */
        if (writer->level == GFX9 && graphics)
            PM4_PACKET(&packets, PM4_EVENT_WRITE, 0, PM4_EVENT_ZPASS_DONE | PM4_EVENT_INDEX(1),
                       PM4_ADDRESS(scratch));
        PM4_PACKET(&packets, PM4_RELEASE_MEM, 0, PM4_EVENT_AT_BOTTOM, WRITE_CLOCK,
                   PM4_ADDRESS(address), 0, 0, 0);
    }
    put_packets(writer, &packets);
}
