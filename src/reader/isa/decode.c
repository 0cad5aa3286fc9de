/* SPDX-License-Identifier: MIT */
#include "encoding.h"
#include "util/macros.h"

/* Values of a source operand that say that another dword follows the instruction. */
enum {
    SOURCE_DPP8 = 233,
    SOURCE_DPP8_FI = 234,
    SOURCE_SDWA = 249,
    SOURCE_DPP16 = 250,
    SOURCE_LITERAL = 255,
};

/* V_DUAL_FMAAK_F32 and V_DUAL_FMAMK_F32, which always have a literal. */
#define DUAL_FMAAK 1u
#define DUAL_FMAMK 2u

/* Scalar and vector ALU instructions that differ from the rest of their encoding. */
struct special_opcodes {
    uint8_t encoding, first, last;
    uint8_t first_level, last_level;
    uint8_t kind;
    bool has_literal;
};

#define OPCODES(encoding_, first_, last_, first_level_, last_level_, kind_, has_literal_)          \
    {                                                                                              \
        .encoding = ENCODING_##encoding_, .first = (first_), .last = (last_),                      \
        .first_level = (first_level_), .last_level = (last_level_), .kind = (kind_),               \
        .has_literal = (has_literal_)                                                              \
    }

// clang-format off
static const struct special_opcodes special_opcodes[] = {
    /*      format opcodes  generations      kind                 literal */
    OPCODES(VOP2,  23, 24,  GFX9,  GFX9,    ISA_VALU,            true),  /* v_madmk, v_madak */
    OPCODES(VOP2,  36, 37,  GFX9,  GFX9,    ISA_VALU,            true),
    OPCODES(VOP2,  32, 33,  GFX10, GFX10,   ISA_VALU,            true),
    OPCODES(VOP2,  44, 45,  GFX10, GFX12,   ISA_VALU,            true),  /* v_fmamk, v_fmaak */
    OPCODES(VOP2,  55, 56,  GFX10, GFX12,   ISA_VALU,            true),
    OPCODES(SOP2,  69, 70,  GFX11, GFX12,   ISA_SALU,            true),  /* s_fmaak, s_fmamk */

    OPCODES(SOP1,  29, 30,  GFX9,  GFX9,    ISA_JUMP,            false),
    OPCODES(SOP1,  32, 33,  GFX10, GFX10_3, ISA_JUMP,            false),
    OPCODES(SOP1,  72, 73,  GFX11, GFX12,   ISA_JUMP,            false),
    OPCODES(SOP1,  76, 88,  GFX11, GFX12,   ISA_CONTROL,         false), /* messages, barriers */

    OPCODES(SOPK,  20, 20,  GFX9,  GFX9,    ISA_SALU,            true),  /* s_setreg_imm32 */
    OPCODES(SOPK,  21, 21,  GFX9,  GFX9,    ISA_CALL,            false),
    OPCODES(SOPK,   1,  1,  GFX10, GFX12,   ISA_CONTROL,         false), /* s_version */
    OPCODES(SOPK,  21, 21,  GFX10, GFX10_3, ISA_SALU,            true),
    OPCODES(SOPK,  22, 22,  GFX10, GFX10_3, ISA_CALL,            false),
    OPCODES(SOPK,  23, 26,  GFX10, GFX10_3, ISA_WAIT,            false),
    OPCODES(SOPK,  19, 19,  GFX11, GFX12,   ISA_SALU,            true),
    OPCODES(SOPK,  20, 20,  GFX11, GFX12,   ISA_CALL,            false),
    OPCODES(SOPK,  24, 27,  GFX11, GFX11_7, ISA_WAIT,            false),

    OPCODES(SOPP,   1,  1,  GFX9,  GFX10_3, ISA_END,             false),
    OPCODES(SOPP,   2,  2,  GFX9,  GFX10_3, ISA_BRANCH,          false),
    OPCODES(SOPP,   4,  9,  GFX9,  GFX10_3, ISA_BRANCH,          false),
    OPCODES(SOPP,  10, 10,  GFX9,  GFX10_3, ISA_BARRIER,         false),
    OPCODES(SOPP,  12, 12,  GFX9,  GFX10_3, ISA_WAIT,            false),
    OPCODES(SOPP,  23, 26,  GFX9,  GFX10_3, ISA_BRANCH,          false), /* for debuggers */
    OPCODES(SOPP,  30, 30,  GFX9,  GFX10_3, ISA_END,             false), /* ..._ordered_ps_done */
    OPCODES(SOPP,  31, 31,  GFX9,  GFX12,   ISA_PADDING,         false),
    OPCODES(SOPP,  35, 35,  GFX10, GFX10_3, ISA_DEPENDENCY_WAIT, false),
    OPCODES(SOPP,   7,  7,  GFX11, GFX12,   ISA_ALU_HINT,        false),
    OPCODES(SOPP,   8,  8,  GFX11, GFX11_7, ISA_DEPENDENCY_WAIT, false),
    OPCODES(SOPP,   8,  8,  GFX12, GFX12,   ISA_ALU_HINT,        false),
    OPCODES(SOPP,   9,  9,  GFX11, GFX12,   ISA_WAIT,            false),
    OPCODES(SOPP,  20, 20,  GFX12, GFX12,   ISA_BARRIER_WAIT,    false),
    OPCODES(SOPP,  32, 42,  GFX11, GFX12,   ISA_BRANCH,          false),
    OPCODES(SOPP,  48, 50,  GFX11, GFX12,   ISA_END,             false),
    OPCODES(SOPP,  61, 61,  GFX11, GFX11_7, ISA_BARRIER,         false),
    OPCODES(SOPP,  64, 73,  GFX12, GFX12,   ISA_WAIT,            false),
};
// clang-format on

/* By bits 31:26, where the first two of those are set. */
static enum encoding long_encoding(enum gfx_level level, uint32_t prefix)
{
    static const uint8_t gfx9[64] = {
        [0x30] = ENCODING_SMEM,   [0x31] = ENCODING_EXP,   [0x34] = ENCODING_VOP3,
        [0x35] = ENCODING_VINTRP, [0x36] = ENCODING_DS,    [0x37] = ENCODING_FLAT,
        [0x38] = ENCODING_MUBUF,  [0x3A] = ENCODING_MTBUF, [0x3C] = ENCODING_MIMG,
    };
    static const uint8_t gfx10[64] = {
        [0x32] = ENCODING_VINTRP, [0x33] = ENCODING_VOP3, [0x35] = ENCODING_VOP3,
        [0x36] = ENCODING_DS,     [0x37] = ENCODING_FLAT, [0x38] = ENCODING_MUBUF,
        [0x3A] = ENCODING_MTBUF,  [0x3C] = ENCODING_MIMG, [0x3D] = ENCODING_SMEM,
        [0x3E] = ENCODING_EXP,
    };
    static const uint8_t gfx12[64] = {
        [0x31] = ENCODING_MUBUF, [0x34] = ENCODING_MIMG,    [0x35] = ENCODING_VOP3,
        [0x36] = ENCODING_DS,    [0x39] = ENCODING_VSAMPLE, [0x3B] = ENCODING_FLAT,
        [0x3D] = ENCODING_SMEM,  [0x3E] = ENCODING_EXP,
    };
    return (level == GFX9 ? gfx9 : level < GFX12 ? gfx10 : gfx12)[prefix];
}

enum encoding encoding_of(enum gfx_level level, uint32_t first_dword)
{
    static const uint8_t gfx11_prefix_33[] = {ENCODING_VOP3, ENCODING_VINTERP, ENCODING_LDSDIR,
                                              ENCODING_NONE};
    uint32_t prefix = field(first_dword, 31, 26);
    if (prefix < 0x20)
        return ENCODING_VOP2;
    if (prefix < 0x2C)
        return ENCODING_SOP2;
    if (prefix < 0x30) {
        static const uint8_t last_three[] = {ENCODING_SOP1, ENCODING_SOPC, ENCODING_SOPP};
        uint32_t opcode = scalar_opcode(ENCODING_SOPK, first_dword);
        return opcode < 29 ? ENCODING_SOPK : last_three[opcode - 29];
    }
    if (level >= GFX11 && prefix == 0x32)
        return ENCODING_VOPD;
    if (level >= GFX11 && prefix == 0x33)
        return gfx11_prefix_33[field(first_dword, 25, 24)];
    return long_encoding(level, prefix);
}

static const struct special_opcodes *find_special(enum gfx_level level, enum encoding encoding,
                                                  uint32_t dword)
{
    uint32_t opcode =
        encoding == ENCODING_VOP2 ? field(dword, 30, 25) : scalar_opcode(encoding, dword);
    for (size_t i = 0; i < ARRAY_LENGTH(special_opcodes); i++) {
        const struct special_opcodes *special = &special_opcodes[i];
        if (special->encoding == encoding && is_between(opcode, special->first, special->last) &&
            is_between(level, special->first_level, special->last_level))
            return special;
    }
    return NULL;
}

static bool is_dpp(enum gfx_level level, uint32_t source)
{
    return source == SOURCE_DPP16 ||
           (level >= GFX10 && (source == SOURCE_DPP8 || source == SOURCE_DPP8_FI));
}

static bool vop2_is_extended(enum gfx_level level, uint32_t source)
{
    return source == SOURCE_LITERAL || is_dpp(level, source) ||
           (level < GFX11 && source == SOURCE_SDWA);
}

static bool vop3_is_extended(enum gfx_level level, uint32_t sources)
{
    if (level >= GFX11 && is_dpp(level, field(sources, 8, 0)))
        return true;
    return level >= GFX10 &&
           (field(sources, 8, 0) == SOURCE_LITERAL || field(sources, 17, 9) == SOURCE_LITERAL ||
            field(sources, 26, 18) == SOURCE_LITERAL);
}

static bool vopd_has_literal(uint32_t first, uint32_t second)
{
    return field(first, 8, 0) == SOURCE_LITERAL || field(second, 8, 0) == SOURCE_LITERAL ||
           is_between(field(first, 25, 22), DUAL_FMAAK, DUAL_FMAMK) ||
           is_between(field(first, 21, 17), DUAL_FMAAK, DUAL_FMAMK);
}

/* An image instruction may list its address registers one by one, in further dwords (NSA). */
static uint32_t image_address_dwords(enum gfx_level level, uint32_t first)
{
    if (level == GFX12)
        return 1;
    return level >= GFX11 ? field(first, 0, 0) : level >= GFX10 ? field(first, 2, 1) : 0;
}

static uint32_t count_dwords(enum gfx_level level, enum encoding encoding, uint32_t first,
                             uint32_t second)
{
    switch (encoding) {
    case ENCODING_SOP1:
        return 1u + (field(first, 7, 0) == SOURCE_LITERAL);
    case ENCODING_SOP2:
    case ENCODING_SOPC:
        return 1u + (field(first, 7, 0) == SOURCE_LITERAL || field(first, 15, 8) == SOURCE_LITERAL);
    case ENCODING_VOP2:
        return 1u + vop2_is_extended(level, field(first, 8, 0));
    case ENCODING_VOP3:
        return 2u + vop3_is_extended(level, second);
    case ENCODING_VOPD:
        return 2u + vopd_has_literal(first, second);
    case ENCODING_FLAT:
    case ENCODING_MUBUF:
        return 2u + (level == GFX12);
    case ENCODING_MIMG:
    case ENCODING_VSAMPLE:
        return 2 + image_address_dwords(level, first);
    case ENCODING_SMEM:
    case ENCODING_VINTERP:
    case ENCODING_DS:
    case ENCODING_MTBUF:
    case ENCODING_EXP:
        return 2;
    default:
        return 1;
    }
}

struct isa_instruction isa_decode(enum gfx_level level, const uint8_t *code, size_t available)
{
    static const uint8_t kinds[] = {
        [ENCODING_NONE] = ISA_INVALID,
        [ENCODING_SOP1] = ISA_SALU,
        [ENCODING_SOP2] = ISA_SALU,
        [ENCODING_SOPC] = ISA_SALU,
        [ENCODING_SOPK] = ISA_SALU,
        [ENCODING_SOPP] = ISA_CONTROL,
        [ENCODING_SMEM] = ISA_SMEM,
        [ENCODING_VOP2] = ISA_VALU,
        [ENCODING_VOP3] = ISA_VALU,
        [ENCODING_VOPD] = ISA_VALU,
        [ENCODING_VINTRP] = ISA_INTERPOLATION,
        [ENCODING_VINTERP] = ISA_VALU,
        [ENCODING_LDSDIR] = ISA_LDS,
        [ENCODING_DS] = ISA_LDS,
        [ENCODING_FLAT] = ISA_VMEM,
        [ENCODING_MUBUF] = ISA_VMEM,
        [ENCODING_MTBUF] = ISA_VMEM,
        [ENCODING_MIMG] = ISA_VMEM,
        [ENCODING_VSAMPLE] = ISA_VMEM,
        [ENCODING_EXP] = ISA_EXPORT,
    };
    uint32_t first = load_dword(code), second = available >= 8 ? load_dword(code + 4) : 0;
    enum encoding encoding = encoding_of(level, first);
    const struct special_opcodes *special = find_special(level, encoding, first);
    struct isa_instruction instruction = {
        .kind = special ? special->kind : kinds[encoding],
        .size =
            4 *
            (special && special->has_literal ? 2 : count_dwords(level, encoding, first, second)),
    };
    if (instruction.size > available)
        return (struct isa_instruction){.kind = ISA_INVALID, .size = 4};
    if (instruction.kind == ISA_BRANCH || instruction.kind == ISA_CALL)
        instruction.branch_offset = 4 * (int16_t)first;
    return instruction;
}

const char *isa_kind_name(enum isa_kind kind)
{
    static const char *const names[ISA_KIND_COUNT] = {
        [ISA_INVALID] = "invalid",
        [ISA_PADDING] = "padding",
        [ISA_VALU] = "valu",
        [ISA_INTERPOLATION] = "valu",
        [ISA_SALU] = "salu",
        [ISA_SMEM] = "smem",
        [ISA_VMEM] = "vmem",
        [ISA_LDS] = "lds",
        [ISA_EXPORT] = "export",
        [ISA_BRANCH] = "branch",
        [ISA_CALL] = "call",
        [ISA_JUMP] = "jump",
        [ISA_WAIT] = "wait",
        [ISA_BARRIER] = "barrier",
        [ISA_BARRIER_WAIT] = "barrier_wait",
        [ISA_ALU_HINT] = "hint",
        [ISA_DEPENDENCY_WAIT] = "dependency",
        [ISA_CONTROL] = "control",
        [ISA_END] = "end",
    };
    return names[kind];
}
