/* SPDX-License-Identifier: MIT */
/* PM4, the packets of the graphics and compute rings. Numbers follow Mesa's sid.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum pm4_ring {
    PM4_RING_GRAPHICS,
    PM4_RING_COMPUTE,
};

enum pm4_opcode {
    PM4_NOP = 0x10,
    PM4_SET_BASE = 0x11,
    PM4_CLEAR_STATE = 0x12,
    PM4_INDEX_BUFFER_SIZE = 0x13,
    PM4_DISPATCH_DIRECT = 0x15,
    PM4_DISPATCH_INDIRECT = 0x16,
    PM4_ATOMIC_MEM = 0x1e,
    PM4_SET_PREDICATION = 0x20,
    PM4_COND_EXEC = 0x22,
    PM4_DRAW_INDIRECT = 0x24,
    PM4_DRAW_INDEX_INDIRECT = 0x25,
    PM4_INDEX_BASE = 0x26,
    PM4_DRAW_INDEX_2 = 0x27,
    PM4_CONTEXT_CONTROL = 0x28,
    PM4_INDEX_TYPE = 0x2a,
    PM4_DRAW_INDIRECT_MULTI = 0x2c,
    PM4_DRAW_INDEX_AUTO = 0x2d,
    PM4_NUM_INSTANCES = 0x2f,
    PM4_STRMOUT_BUFFER_UPDATE = 0x34,
    PM4_DRAW_INDEX_OFFSET_2 = 0x35,
    PM4_WRITE_DATA = 0x37,
    PM4_DRAW_INDEX_INDIRECT_MULTI = 0x38,
    PM4_WAIT_REG_MEM = 0x3c,
    PM4_INDIRECT_BUFFER = 0x3f,
    PM4_COPY_DATA = 0x40,
    PM4_PFP_SYNC_ME = 0x42,
    PM4_SURFACE_SYNC = 0x43,
    PM4_EVENT_WRITE = 0x46,
    PM4_EVENT_WRITE_EOP = 0x47,
    PM4_EVENT_WRITE_EOS = 0x48,
    PM4_RELEASE_MEM = 0x49,
    PM4_DISPATCH_MESH_INDIRECT_MULTI = 0x4c,
    PM4_DISPATCH_TASKMESH_GFX = 0x4d,
    PM4_DISPATCH_MESH_DIRECT = 0x4e,
    PM4_DMA_DATA = 0x50,
    PM4_ACQUIRE_MEM = 0x58,
    PM4_LOAD_UCONFIG_REG = 0x5e,
    PM4_LOAD_SH_REG = 0x5f,
    PM4_LOAD_CONTEXT_REG = 0x61,
    PM4_LOAD_SH_REG_INDEX = 0x63,
    PM4_SET_CONFIG_REG = 0x68,
    PM4_SET_CONTEXT_REG = 0x69,
    PM4_SET_SH_REG = 0x76,
    PM4_SET_UCONFIG_REG = 0x79,
    PM4_SET_UCONFIG_REG_INDEX = 0x7a,
    PM4_SET_SH_REG_INDEX = 0x9b,
    PM4_LOAD_CONTEXT_REG_INDEX = 0x9f,
    PM4_DISPATCH_TASK_STATE_INIT = 0xa9,
    PM4_DISPATCH_TASK_DIRECT = 0xaa,
    PM4_DISPATCH_TASK_INDIRECT_MULTI = 0xad,
    PM4_EVENT_WRITE_ZPASS = 0xb1,
    PM4_SET_CONTEXT_REG_PAIRS = 0xb8,
    PM4_SET_CONTEXT_REG_PAIRS_PACKED = 0xb9,
    PM4_SET_SH_REG_PAIRS = 0xba,
    PM4_SET_SH_REG_PAIRS_PACKED = 0xbb,
    PM4_SET_SH_REG_PAIRS_PACKED_N = 0xbd,
    PM4_SET_UCONFIG_REG_PAIRS = 0xbe,
    PM4_UPDATE_DB_SUMMARIZER_TIMEOUT = 0xef,
};

enum pm4_event {
    PM4_EVENT_CS_PARTIAL_FLUSH = 0x07,
    PM4_EVENT_VS_PARTIAL_FLUSH = 0x0f,
    PM4_EVENT_PS_PARTIAL_FLUSH = 0x10,
    PM4_EVENT_CACHE_FLUSH_AND_INV_TS = 0x14,
    PM4_EVENT_ZPASS_DONE = 0x15,
    PM4_EVENT_PERFCOUNTER_START = 0x17,
    PM4_EVENT_PERFCOUNTER_STOP = 0x18,
    PM4_EVENT_BOTTOM_OF_PIPE_TS = 0x28,
    PM4_EVENT_FLUSH_AND_INV_DB_DATA_TS = 0x2b,
    PM4_EVENT_FLUSH_AND_INV_DB_META = 0x2c,
    PM4_EVENT_FLUSH_AND_INV_CB_DATA_TS = 0x2d,
    PM4_EVENT_FLUSH_AND_INV_CB_META = 0x2e,
    PM4_EVENT_THREAD_TRACE_START = 0x33,
    PM4_EVENT_THREAD_TRACE_STOP = 0x34,
    PM4_EVENT_THREAD_TRACE_MARKER = 0x35,
    PM4_EVENT_THREAD_TRACE_FINISH = 0x37,
};

/* Flags of a packet's header. */
#define PM4_PREDICATE 0x1u
#define PM4_RESET_FILTER_CAM 0x4u

/* The one packet without a body. */
#define PM4_NOP_DWORD 0xffff1000u

/* Byte addresses at which the register spaces begin. */
#define PM4_SH_REGISTERS 0xb000u
#define PM4_CONTEXT_REGISTERS 0x28000u
#define PM4_UCONFIG_REGISTERS 0x30000u

/* COPY_DATA's first dword. */
enum pm4_copy_select {
    PM4_COPY_L2 = 2,
    PM4_COPY_PERF = 4,
    PM4_COPY_IMMEDIATE = 5, /* As a source. */
    PM4_COPY_MEMORY = 5,    /* As a destination. */
    PM4_COPY_TIMESTAMP = 9,
};
#define PM4_COPY(source, destination) ((uint32_t)(source) | (uint32_t)(destination) << 8)
#define PM4_COPY_64_BITS (1u << 16)
#define PM4_COPY_CONFIRM (1u << 20)

/* The CPU sees the upper half of the GPU's 48-bit addresses sign-extended. */
#define PM4_ADDRESS_MASK UINT64_C(0xffffffffffff)

/* An IB's size field has 20 bits. Start and size are aligned to what suits every kernel. */
#define PM4_IB_MAX_DWORDS 0xfffffu
#define PM4_IB_ALIGN_DWORDS 256u

/* INDIRECT_BUFFER is a header, an address, and a size with these flags. A chain does not return. */
#define PM4_IB_PACKET_DWORDS 4u
#define PM4_IB_CHAIN (1u << 20)
#define PM4_IB_PREEMPTIBLE (1u << 21)
#define PM4_IB_VALID (1u << 23)

/* The first dword of the event packets. */
#define PM4_EVENT_TYPE_MASK 0x3fu
#define PM4_EVENT_INDEX(index) ((uint32_t)(index) << 8)
#define PM4_EVENT_AT_BOTTOM (PM4_EVENT_BOTTOM_OF_PIPE_TS | PM4_EVENT_INDEX(5))

/* A header's fields. The count is one less than the body's dwords. */
#define PM4_TYPE_SHIFT 30
#define PM4_COUNT_SHIFT 16
#define PM4_COUNT_MASK 0x3fffu
#define PM4_OPCODE_SHIFT 8
#define PM4_TYPE_3 (3u << PM4_TYPE_SHIFT)

static inline bool pm4_is_type_3(uint32_t header)
{
    return header >= PM4_TYPE_3;
}

static inline uint32_t pm4_header(enum pm4_opcode opcode, uint32_t body_dwords)
{
    return PM4_TYPE_3 | (body_dwords - 1) << PM4_COUNT_SHIFT | (uint32_t)opcode << PM4_OPCODE_SHIFT;
}

static inline uint32_t pm4_opcode_of(uint32_t header)
{
    return header >> PM4_OPCODE_SHIFT & UINT8_MAX;
}

/* With the header. */
static inline uint32_t pm4_packet_dwords(uint32_t header)
{
    return header == PM4_NOP_DWORD ? 1 : (header >> PM4_COUNT_SHIFT & PM4_COUNT_MASK) + 2;
}

/* pm4_ordinary_dwords() is a faster pm4_packet_dwords() for a type-3 packet with a body. For any
 * other header it gives more than this. */
#define PM4_MAX_PACKET_DWORDS 0x4000u
static inline uint32_t pm4_ordinary_dwords(uint32_t header)
{
    return ((header ^ PM4_TYPE_3) >> PM4_COUNT_SHIFT) + 2;
}

/* The address in two dwords of a body, without its sign extension. */
static inline uint64_t pm4_address_at(const uint32_t *dwords)
{
    return ((uint64_t)dwords[1] << 32 | dwords[0]) & PM4_ADDRESS_MASK;
}

/* Appends to the caller's memory. What does not fit is counted but not written, so a builder
 * without memory measures. */
struct pm4_builder {
    uint32_t *dwords;
    size_t count, capacity;
};

void pm4_emit(struct pm4_builder *builder, const uint32_t *dwords, size_t count);

/* Appends a packet whose body is the remaining arguments. */
#define PM4_PACKET(builder, opcode, flags, ...)                                                    \
    do {                                                                                           \
        uint32_t packet_[] = {0, __VA_ARGS__};                                                     \
        uint32_t length_ = sizeof(packet_) / sizeof(uint32_t);                                     \
        packet_[0] = pm4_header(opcode, length_ - 1) | (flags);                                    \
        pm4_emit(builder, packet_, length_);                                                       \
    } while (0)

/* An address as two dwords of a body. */
#define PM4_ADDRESS(address) (uint32_t)(address), (uint32_t)((address) >> 32)

/* `flags` are for the header. */
void pm4_set_uconfig_register(struct pm4_builder *builder, uint32_t flags, uint32_t address,
                              uint32_t value);

void pm4_event(struct pm4_builder *builder, enum pm4_event event);

/* Fills up to the next multiple of PM4_IB_ALIGN_DWORDS. */
void pm4_pad(struct pm4_builder *builder);
