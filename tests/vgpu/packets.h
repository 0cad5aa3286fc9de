/* SPDX-License-Identifier: MIT */
/* What each PM4 packet does, other than those that steer the fetch. Layouts follow Mesa's sid.h
 * and ac_cmdbuf_cp.c. Dwords count from the header. */
#pragma once

#include "processor.h"

enum opcode {
    OP_NOP = 0x10,
    OP_COND_EXEC = 0x22,
    OP_INDIRECT_BUFFER = 0x3f,
    OP_EVENT_WRITE = 0x46,
    OP_SET_SH_REG = 0x76,
};

#define SH_REGISTERS 0xb000

struct packet {
    const uint32_t *dwords;
    uint32_t length;
    const char *name;
};

static inline uint64_t packet_address(const uint32_t *dwords)
{
    return (dwords[0] | (uint64_t)dwords[1] << 32) & ADDRESS_MASK;
}

/* Checks that the ring knows the packet at this length, and names it. False after a violation. */
bool packet_check(const struct processor *processor, struct packet *packet);

/* False after a violation. */
bool packet_execute(struct processor *processor, const struct packet *packet);
