/* SPDX-License-Identifier: MIT */
/* Reads back what RADV's radv_cs_emit_cache_flush wrote. Bits follow Mesa's register database. */
#include "flush.h"

#include "sqtt/marker.h"
#include "sqtt/pm4.h"

#define COLOR (MARKER_FLUSH_WRITE_COLOR | MARKER_FLUSH_INVALIDATE_COLOR)
#define DEPTH (MARKER_FLUSH_WRITE_DEPTH | MARKER_FLUSH_INVALIDATE_DEPTH)

/* The numbers of the bits that ask for each operation. */
struct cache_control {
    uint8_t instruction, scalar, vector, l1, invalidate_l2, write_l2, color, depth;
};
#define ABSENT 32

static const struct cache_control gfx8_acquire = {
    .instruction = 29,
    .scalar = 27,
    .vector = 22,
    .l1 = ABSENT,
    .invalidate_l2 = 23,
    .write_l2 = 18,
    .color = 25,
    .depth = 26,
};
static const struct cache_control gfx10_acquire = {
    .instruction = 0,
    .scalar = 7,
    .vector = 8,
    .l1 = 9,
    .invalidate_l2 = 14,
    .write_l2 = 15,
    .color = ABSENT,
    .depth = ABSENT,
};
static const struct cache_control gfx10_release = {
    .instruction = ABSENT,
    .scalar = 30,
    .vector = 14,
    .l1 = 15,
    .invalidate_l2 = 20,
    .write_l2 = 21,
    .color = ABSENT,
    .depth = ABSENT,
};

/* GFX9's RELEASE_MEM flushes L2 with both of these. With only the first, it flushes metadata. */
#define GFX9_TC_ACTION (1u << 17)
#define GFX9_TC_WB_ACTION (1u << 15)
#define GFX9_RELEASE_L2 (GFX9_TC_ACTION | GFX9_TC_WB_ACTION)

#define DMA_SYNC (1u << 31)
#define DMA_BYTES(level) ((level) >= GFX9 ? 0x3ffffffu : 0x1fffffu)

static uint64_t when(uint32_t dword, unsigned bit, uint64_t flushes)
{
    return (uint64_t)dword >> bit & 1 ? flushes : 0;
}

static uint64_t cache_bits(const struct cache_control *control, uint32_t dword)
{
    return when(dword, control->instruction, MARKER_FLUSH_INVALIDATE_INSTRUCTION) |
           when(dword, control->scalar, MARKER_FLUSH_INVALIDATE_SCALAR) |
           when(dword, control->vector, MARKER_FLUSH_INVALIDATE_VECTOR) |
           when(dword, control->l1, MARKER_FLUSH_INVALIDATE_L1) |
           when(dword, control->invalidate_l2, MARKER_FLUSH_INVALIDATE_L2) |
           when(dword, control->write_l2, MARKER_FLUSH_WRITE_L2) |
           when(dword, control->color, COLOR) | when(dword, control->depth, DEPTH);
}

static uint64_t event_bits(uint32_t dword)
{
    switch (dword & PM4_EVENT_TYPE_MASK) {
    case PM4_EVENT_VS_PARTIAL_FLUSH:
        return MARKER_FLUSH_WAIT_VS;
    case PM4_EVENT_PS_PARTIAL_FLUSH:
        return MARKER_FLUSH_WAIT_PS;
    case PM4_EVENT_CS_PARTIAL_FLUSH:
        return MARKER_FLUSH_WAIT_CS;
    case PM4_EVENT_FLUSH_AND_INV_CB_META:
    case PM4_EVENT_FLUSH_AND_INV_CB_DATA_TS:
        return COLOR;
    case PM4_EVENT_FLUSH_AND_INV_DB_META:
    case PM4_EVENT_FLUSH_AND_INV_DB_DATA_TS:
        return DEPTH;
    case PM4_EVENT_CACHE_FLUSH_AND_INV_TS:
        return COLOR | DEPTH;
    default:
        return 0;
    }
}

static uint64_t release_bits(enum gfx_level level, uint32_t dword)
{
    uint64_t bits = event_bits(dword);
    /* The driver always waits for the event that flushes its render targets. */
    if (bits)
        bits |= MARKER_FLUSH_WAIT_END_OF_PIPE;
    if (level >= GFX10)
        bits |= cache_bits(&gfx10_release, dword);
    else if ((dword & GFX9_RELEASE_L2) == GFX9_RELEASE_L2)
        bits |= MARKER_FLUSH_WRITE_L2 | MARKER_FLUSH_INVALIDATE_L2;
    return bits;
}

uint64_t flush_bits_of_packet(enum gfx_level level, const uint32_t *packet)
{
    uint32_t last = packet[pm4_packet_dwords(packet[0]) - 1];
    switch (pm4_opcode_of(packet[0])) {
    case PM4_EVENT_WRITE:
    case PM4_EVENT_WRITE_EOP:
        return event_bits(packet[1]);
    case PM4_RELEASE_MEM:
        return release_bits(level, packet[1]);
    case PM4_SURFACE_SYNC:
    case PM4_ACQUIRE_MEM:
        return level >= GFX10 ? cache_bits(&gfx10_acquire, last)
                              : cache_bits(&gfx8_acquire, packet[1]);
    case PM4_PFP_SYNC_ME:
        return MARKER_FLUSH_PFP_SYNC_ME;
    case PM4_DMA_DATA:
        /* A copy of nothing is how the driver waits for its earlier ones. */
        return (packet[1] & DMA_SYNC) && !(last & DMA_BYTES(level)) ? MARKER_FLUSH_WAIT_CP_DMA : 0;
    default:
        return 0;
    }
}
