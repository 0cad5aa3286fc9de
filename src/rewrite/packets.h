/* SPDX-License-Identifier: MIT */
/* What the walker and the copier know of each opcode: those that RADV 22.3 to 26.1 emit. */
#pragma once

#include <stdint.h>

enum packet_role {
    PACKET_UNKNOWN,
    PACKET_PLAIN, /* It means the same wherever it lies. */
    PACKET_REGISTERS,
    PACKET_REGISTER_PAIRS,
    PACKET_PACKED_PAIRS,
    PACKET_INSTANCES,
    PACKET_FLUSH,
    PACKET_COPY,
    PACKET_CONDITION,
    PACKET_JUMP,
    PACKET_DRAW,
    PACKET_DISPATCH,
};

/* Dwords count from the header, so 0 means that the packet has no such field. */
struct packet_kind {
    uint8_t role;
    uint8_t min_dwords;
    uint8_t sets_context;    /* Its registers are in the context space, not the SH space. */
    uint8_t vertices;        /* Where a direct draw has its count. */
    uint8_t has_groups;      /* Dwords 1 to 3 are a direct launch's size. */
    uint8_t after_initiator; /* How many dwords follow the draw or dispatch initiator. */
    /* The command processor emits THREAD_TRACE_MARKER itself if this bit is set. */
    uint8_t marker_dword, marker_bit;
};

extern const struct packet_kind packet_kinds[256];
