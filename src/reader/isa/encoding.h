/* SPDX-License-Identifier: MIT */
/* The formats of instructions. Sources: AMD's instruction set manuals, and Mesa's
 * aco_assembler.cpp and aco_opcodes.py. */
#pragma once

#include <endian.h>
#include <string.h>

#include "reader/isa.h"

enum encoding {
    ENCODING_NONE,
    ENCODING_SOP1,
    ENCODING_SOP2,
    ENCODING_SOPC,
    ENCODING_SOPK,
    ENCODING_SOPP,
    ENCODING_SMEM,
    ENCODING_VOP2, /* also VOP1 and VOPC, which are two of its opcodes */
    ENCODING_VOP3, /* also VOP3P */
    ENCODING_VOPD,
    ENCODING_VINTRP,
    ENCODING_VINTERP,
    ENCODING_LDSDIR,
    ENCODING_DS,
    ENCODING_FLAT,
    ENCODING_MUBUF, /* VBUFFER on GFX12 */
    ENCODING_MTBUF,
    ENCODING_MIMG, /* VIMAGE on GFX12 */
    ENCODING_VSAMPLE,
    ENCODING_EXP,
};

enum encoding encoding_of(enum gfx_level level, uint32_t first_dword);

static inline uint32_t load_dword(const uint8_t *code)
{
    uint32_t dword;
    memcpy(&dword, code, sizeof(dword));
    return le32toh(dword);
}

static inline uint32_t field(uint32_t dword, unsigned high, unsigned low)
{
    return dword >> low & ((2u << (high - low)) - 1);
}

static inline bool is_between(uint32_t value, uint32_t first, uint32_t last)
{
    return value >= first && value <= last;
}

/* Of a scalar instruction. */
static inline uint32_t scalar_opcode(enum encoding encoding, uint32_t dword)
{
    switch (encoding) {
    case ENCODING_SOP1:
        return field(dword, 15, 8);
    case ENCODING_SOP2:
        return field(dword, 29, 23);
    case ENCODING_SOPK:
        return field(dword, 27, 23);
    default:
        return field(dword, 22, 16);
    }
}

/* The opcodes that both the decoder and the wait counters know. */
enum {
    GFX9_S_WAITCNT = 12,
    GFX10_S_WAITCNT_VSCNT = 23, /* SOPK; vmcnt, expcnt and lgkmcnt follow */
    GFX11_S_WAITCNT = 9,
    GFX11_S_WAITCNT_VSCNT = 24,
    GFX11_S_SENDMSG_RTN_B32 = 76,
    GFX11_S_SENDMSG_RTN_B64 = 77,
    GFX12_S_WAIT_LOADCNT = 64,
    GFX12_S_WAIT_STORECNT = 65,
    GFX12_S_WAIT_SAMPLECNT = 66,
    GFX12_S_WAIT_BVHCNT = 67,
    GFX12_S_WAIT_EXPCNT = 68,
    GFX12_S_WAIT_DSCNT = 70,
    GFX12_S_WAIT_KMCNT = 71,
    GFX12_S_WAIT_LOADCNT_DSCNT = 72,
    GFX12_S_WAIT_STORECNT_DSCNT = 73,
};
