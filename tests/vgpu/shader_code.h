/* SPDX-License-Identifier: MIT */
/* Reads one machine instruction of GFX9 to GFX12: its length, and the unit that runs it. */
#pragma once

#include "base.h"

enum unit {
    UNIT_UNKNOWN, /* No instruction of this generation. */
    UNIT_NONE,    /* A hint, which gives no token. */
    UNIT_SCALAR,
    UNIT_SCALAR_MEMORY,
    UNIT_VECTOR,
    UNIT_VECTOR_MEMORY,
    UNIT_LDS,
    UNIT_EXPORT,
    UNIT_MESSAGE,
    UNIT_IMMEDIATE,
    UNIT_WAIT, /* For memory. */
    UNIT_BARRIER,
    UNIT_BRANCH,
    UNIT_SET_PC,
    UNIT_END,
};

enum format {
    FORMAT_OTHER,
    FORMAT_SOP1,
    FORMAT_SOP2,
    FORMAT_SOPC,
    FORMAT_SOPK,
    FORMAT_SOPP,
    FORMAT_SMEM,
    FORMAT_VOP1,
    FORMAT_VOP3,
};

struct instruction {
    enum unit unit;
    enum format format;
    unsigned opcode; /* Of the formats above. */
    unsigned dwords;
};

/* Picks the number that an opcode has on GFX9, on GFX10 and from GFX11. */
unsigned by_generation(unsigned gfx9, unsigned gfx10, unsigned gfx11);

struct instruction instruction_read(const uint32_t words[2]);
