/* SPDX-License-Identifier: MIT */
/* Which wait counter a memory instruction raises, and which counters a wait instruction awaits.
 * The rules are those of Mesa's aco_insert_waitcnt.cpp. */
#include "encoding.h"

#define EXPORT_COUNTER_LIMIT 7u
#define GFX9_LGKM_COUNTER_LIMIT 15u
#define FLAT_SEGMENT_GENERIC 0u

enum access {
    ACCESS_NONE, /* a cache operation that no counter holds */
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_ATOMIC,
    ACCESS_BVH,
};

/* MUBUF and FLAT share their opcodes. Those of typed buffers are the same in their low four bits.
 */
static enum access buffer_access(enum gfx_level level, uint32_t opcode)
{
    bool is_format_store =
        (opcode < 8 || opcode >= 128 || (opcode < 16 && gfx_level_major(level) != 10)) &&
        opcode & 4;
    if (is_format_store || opcode == 39)
        return ACCESS_STORE;
    if (level < GFX11) {
        if (is_between(opcode, 24, 31))
            return ACCESS_STORE;
        if (is_between(opcode, level == GFX9 ? 64 : 48, 108))
            return ACCESS_ATOMIC;
        return is_between(opcode, 62, 114) ? ACCESS_NONE : ACCESS_LOAD;
    }
    if (is_between(opcode, 24, 29) || is_between(opcode, 36, 37) || opcode == 41)
        return ACCESS_STORE;
    if (level < GFX12 && is_between(opcode, 43, 44)) /* buffer_gl0_inv, buffer_gl1_inv */
        return ACCESS_NONE;
    if (opcode == 44 || opcode == 79 || opcode == 84) /* global_wb, _wbinv and _store_block */
        return ACCESS_STORE;
    bool is_block_or_transposed_load = opcode == 83 || is_between(opcode, 87, 88);
    return is_between(opcode, 51, 127) && !is_block_or_transposed_load ? ACCESS_ATOMIC
                                                                       : ACCESS_LOAD;
}

static enum access image_access(enum gfx_level level, uint32_t opcode)
{
    if (level < GFX11) {
        if (is_between(opcode, 8, 11))
            return ACCESS_STORE;
        return is_between(opcode, 15, 31) ? ACCESS_ATOMIC : ACCESS_LOAD;
    }
    if (is_between(opcode, 6, 9))
        return ACCESS_STORE;
    if (level == GFX12 && (is_between(opcode, 25, 26) || is_between(opcode, 128, 129)))
        return ACCESS_BVH;
    return is_between(opcode, 10, 22) || (level == GFX12 && opcode > 129) ? ACCESS_ATOMIC
                                                                          : ACCESS_LOAD;
}

static uint32_t memory_opcode(enum gfx_level level, enum encoding encoding, uint32_t first)
{
    if (level == GFX12)
        return field(first, 21, 14);
    bool is_gfx10 = gfx_level_major(level) == 10;
    if (encoding == ENCODING_MTBUF)
        return field(first, 18, is_gfx10 ? 16 : 15);
    if (encoding == ENCODING_MIMG && level < GFX11)
        return field(first, 24, 18) | (is_gfx10 ? field(first, 0, 0) << 7 : 0);
    return field(first, encoding == ENCODING_FLAT || level == GFX9 ? 24 : 25, 18);
}

/* The GLC bit, and on GFX12 TH_ATOMIC_RETURN. */
static bool atomic_returns(enum gfx_level level, enum encoding encoding, const uint8_t *code)
{
    if (level == GFX12)
        return field(load_dword(code + 4), 20, 20);
    unsigned bit = level >= GFX11 || encoding == ENCODING_MUBUF ? 14
                   : encoding == ENCODING_FLAT                  ? 16
                                                                : 13;
    return field(load_dword(code), bit, bit);
}

static struct isa_counter_use use_of_vmem(enum gfx_level level, enum encoding encoding,
                                          const uint8_t *code)
{
    if (encoding == ENCODING_VSAMPLE)
        return (struct isa_counter_use){.raised = 1u << ISA_COUNTER_SAMPLE};
    uint32_t first = load_dword(code), opcode = memory_opcode(level, encoding, first);
    enum access access =
        encoding == ENCODING_MIMG ? image_access(level, opcode) : buffer_access(level, opcode);
    if (access == ACCESS_NONE)
        return (struct isa_counter_use){0};

    struct isa_counter_use use = {
        .is_store = access == ACCESS_STORE ||
                    (access == ACCESS_ATOMIC && !atomic_returns(level, encoding, code)),
    };
    if (access == ACCESS_BVH)
        use.raised = 1u << ISA_COUNTER_BVH;
    else
        use.raised = 1u << (use.is_store && level >= GFX10 ? ISA_COUNTER_STORE : ISA_COUNTER_LOAD);
    /* A generic address may turn out to be in LDS. */
    unsigned segment = level == GFX12 ? 24 : level >= GFX11 ? 16 : 14;
    if (encoding == ENCODING_FLAT && field(first, segment + 1, segment) == FLAT_SEGMENT_GENERIC)
        use.raised |= 1u << ISA_COUNTER_DS;
    return use;
}

/* A field that is all ones waits for nothing. */
static void await(struct isa_counter_use *use, enum isa_counter counter, uint32_t limit,
                  uint32_t all_ones)
{
    if (limit < all_ones) {
        use->awaited |= 1u << counter;
        use->limits[counter] = limit;
    }
}

static void await_packed(struct isa_counter_use *use, enum gfx_level level, uint32_t fields)
{
    if (level >= GFX11) {
        await(use, ISA_COUNTER_LOAD, field(fields, 15, 10), ISA_COUNTER_LIMIT);
        await(use, ISA_COUNTER_DS, field(fields, 9, 4), ISA_COUNTER_LIMIT);
        await(use, ISA_COUNTER_EXPORT, field(fields, 2, 0), EXPORT_COUNTER_LIMIT);
    } else {
        await(use, ISA_COUNTER_LOAD, field(fields, 15, 14) << 4 | field(fields, 3, 0),
              ISA_COUNTER_LIMIT);
        await(use, ISA_COUNTER_DS, field(fields, level == GFX9 ? 11 : 13, 8),
              level == GFX9 ? GFX9_LGKM_COUNTER_LIMIT : ISA_COUNTER_LIMIT);
        await(use, ISA_COUNTER_EXPORT, field(fields, 6, 4), EXPORT_COUNTER_LIMIT);
    }
    if (level == GFX12 && use->awaited & 1u << ISA_COUNTER_DS)
        await(use, ISA_COUNTER_KM, use->limits[ISA_COUNTER_DS], ISA_COUNTER_LIMIT);
}

static struct isa_counter_use use_of_wait(enum gfx_level level, enum encoding encoding,
                                          uint32_t dword)
{
    static const uint8_t sopk_counters[] = {ISA_COUNTER_STORE, ISA_COUNTER_LOAD, ISA_COUNTER_EXPORT,
                                            ISA_COUNTER_DS};
    static const uint8_t gfx12_counters[] = {
        [GFX12_S_WAIT_LOADCNT] = ISA_COUNTER_LOAD,
        [GFX12_S_WAIT_STORECNT] = ISA_COUNTER_STORE,
        [GFX12_S_WAIT_SAMPLECNT] = ISA_COUNTER_SAMPLE,
        [GFX12_S_WAIT_BVHCNT] = ISA_COUNTER_BVH,
        [GFX12_S_WAIT_EXPCNT] = ISA_COUNTER_EXPORT,
        [GFX12_S_WAIT_DSCNT] = ISA_COUNTER_DS,
        [GFX12_S_WAIT_KMCNT] = ISA_COUNTER_KM,
        [GFX12_S_WAIT_LOADCNT_DSCNT] = ISA_COUNTER_LOAD,
        [GFX12_S_WAIT_STORECNT_DSCNT] = ISA_COUNTER_STORE,
    };
    struct isa_counter_use use = {0};
    uint32_t opcode = scalar_opcode(encoding, dword);
    if (encoding == ENCODING_SOPK) {
        uint32_t first = level >= GFX11 ? GFX11_S_WAITCNT_VSCNT : GFX10_S_WAITCNT_VSCNT;
        await(&use, sopk_counters[opcode - first], field(dword, 5, 0), ISA_COUNTER_LIMIT);
    } else if (opcode == (level >= GFX11 ? GFX11_S_WAITCNT : GFX9_S_WAITCNT)) {
        await_packed(&use, level, dword);
    } else if (opcode >= GFX12_S_WAIT_LOADCNT_DSCNT) {
        await(&use, gfx12_counters[opcode], field(dword, 13, 8), ISA_COUNTER_LIMIT);
        await(&use, ISA_COUNTER_DS, field(dword, 5, 0), ISA_COUNTER_LIMIT);
    } else {
        await(&use, gfx12_counters[opcode], field(dword, 5, 0), ISA_COUNTER_LIMIT);
    }
    return use;
}

/* Its data leaves by the export bus (event_gds_gpr_lock in Mesa's aco_insert_waitcnt.cpp). */
static bool uses_gds(enum gfx_level level, uint32_t dword)
{
    unsigned bit = level == GFX9 ? 16 : 17;
    return level < GFX12 && field(dword, bit, bit);
}

struct isa_counter_use isa_counter_use(enum gfx_level level, enum isa_kind kind,
                                       const uint8_t *code)
{
    uint32_t first = load_dword(code),
             scalar_counter = level == GFX12 ? ISA_COUNTER_KM : ISA_COUNTER_DS;
    enum encoding encoding = encoding_of(level, first);
    struct isa_counter_use use = {0};
    if (kind == ISA_VMEM)
        return use_of_vmem(level, encoding, code);
    if (kind == ISA_WAIT)
        return use_of_wait(level, encoding, first);
    if (encoding == ENCODING_EXP || encoding == ENCODING_LDSDIR)
        use.raised = 1u << ISA_COUNTER_EXPORT;
    else if (encoding == ENCODING_DS)
        use.raised = 1u << ISA_COUNTER_DS | (uses_gds(level, first) ? 1u << ISA_COUNTER_EXPORT : 0);
    else if (encoding == ENCODING_SMEM ||
             (encoding == ENCODING_SOP1 && level >= GFX11 &&
              is_between(scalar_opcode(encoding, first), GFX11_S_SENDMSG_RTN_B32,
                         GFX11_S_SENDMSG_RTN_B64)))
        use.raised = 1u << scalar_counter;
    else if (encoding == ENCODING_VINTERP) /* It has a wait for its attribute built in. */
        await(&use, ISA_COUNTER_EXPORT, field(first, 10, 8), EXPORT_COUNTER_LIMIT);
    return use;
}
