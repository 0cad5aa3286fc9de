/* SPDX-License-Identifier: MIT */
#include "sample_program.h"

#define SOPP(opcode, immediate)                                                                    \
    (0xBF800000u | (uint32_t)(opcode) << 16 | ((uint32_t)(immediate)&0xFFFF))

static uint32_t pick(enum gfx_level level, uint32_t gfx9, uint32_t gfx10, uint32_t gfx11,
                     uint32_t gfx12)
{
    return level == GFX9 ? gfx9 : level < GFX11 ? gfx10 : level < GFX12 ? gfx11 : gfx12;
}

static uint32_t dwords_of(enum gfx_level level, enum operation operation)
{
    if (operation == OP_LOAD && level == GFX12)
        return 3;
    bool is_long = operation == OP_VALU_WITH_LITERAL || operation == OP_LOAD ||
                   operation == OP_LDS || operation == OP_EXPORT;
    return is_long ? 2 : 1;
}

static uint32_t first_dword(enum gfx_level level, struct sample_instruction instruction,
                            uint32_t distance)
{
    uint32_t left = instruction.operand;
    switch (instruction.operation) {
    case OP_VALU: /* v_mov_b32 v0, v1 */
        return 0x7E000301;
    case OP_VALU_WITH_LITERAL:
        return 0x7E0002FF;
    case OP_SALU: /* s_add_u32 s0, s0, 1 */
        return 0x80008100;
    case OP_LOAD: /* buffer_load_format_x */
        return level == GFX12 ? 0xC4000000 : 0xE0000000;
    case OP_LDS: /* ds_add_u32 */
        return 0xD8000000;
    case OP_EXPORT:
        return level == GFX9 ? 0xC4000000 : 0xF8000000;
    case OP_BARRIER:
        return SOPP(pick(level, 10, 10, 61, 20), 0);
    case OP_DEPENDENCY_WAIT:
        return SOPP(pick(level, 0, 35, 8, 8), 0);
    case OP_WAIT_FOR_LOADS:
        return pick(level, SOPP(12, 0x0F70 | left), SOPP(12, 0x3F70 | left),
                    SOPP(9, 0x3F7 | left << 10), SOPP(64, left));
    case OP_BRANCH: /* s_cbranch_scc0 */
        return SOPP(pick(level, 4, 4, 33, 33), distance);
    case OP_SET_PC:
        return 0xBE800000 | pick(level, 29, 32, 72, 72) << 8;
    case OP_END:
        return SOPP(pick(level, 1, 1, 48, 48), 0);
    default:
        return SOPP(0, 0);
    }
}

struct sample_program sample_assemble(enum gfx_level level,
                                      const struct sample_instruction *instructions, size_t count)
{
    struct sample_program program = {.size = 0};
    for (size_t i = 0; i < count; i++) {
        program.offsets[i] = program.size;
        program.size += 4 * dwords_of(level, instructions[i].operation);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t target =
            instructions[i].operation == OP_BRANCH ? program.offsets[instructions[i].operand] : 0;
        program.code[program.offsets[i] / 4] =
            first_dword(level, instructions[i], target / 4 - program.offsets[i] / 4 - 1);
    }
    return program;
}

static void run_barrier(struct tokens *tokens, uint32_t slot, bool has_optional_token)
{
    if (tokens->level == GFX9) {
        tokens_issue(tokens, slot);
        tokens_instruction(tokens, slot, SQTT_CATEGORY_MESSAGE);
    }
    if (has_optional_token || (tokens->level != GFX9 && tokens->level != GFX12))
        tokens_instruction(tokens, slot, SQTT_CATEGORY_IMMED);
}

void sample_run(struct tokens *tokens, uint32_t slot, enum operation operation, bool choice)
{
    static const enum sqtt_category categories[] = {
        [OP_VALU] = SQTT_CATEGORY_VALU,   [OP_VALU_WITH_LITERAL] = SQTT_CATEGORY_VALU,
        [OP_SALU] = SQTT_CATEGORY_SALU,   [OP_LOAD] = SQTT_CATEGORY_VMEM,
        [OP_LDS] = SQTT_CATEGORY_LDS,     [OP_EXPORT] = SQTT_CATEGORY_EXPORT,
        [OP_BRANCH] = SQTT_CATEGORY_NEXT, [OP_END] = SQTT_CATEGORY_MESSAGE,
    };
    if (operation == OP_BARRIER) {
        run_barrier(tokens, slot, choice);
    } else if (operation == OP_DEPENDENCY_WAIT) {
        if (tokens->level == GFX9 || (choice && tokens->level != GFX12))
            tokens_instruction(tokens, slot, SQTT_CATEGORY_IMMED);
    } else if (operation == OP_NOP || operation == OP_WAIT_FOR_LOADS) {
        tokens_instruction(tokens, slot, SQTT_CATEGORY_IMMED);
    } else if (operation == OP_SET_PC) {
        tokens_issue(tokens, slot);
        tokens_opcode(tokens, slot, 7, 5);
    } else if (operation != OP_END || tokens->level == GFX9) {
        tokens_issue(tokens, slot);
        tokens_instruction(tokens, slot,
                           operation == OP_BRANCH && choice ? SQTT_CATEGORY_JUMP
                                                            : categories[operation]);
    }
    if (operation == OP_END)
        tokens_wave_end(tokens, TOKENS_TRACED_UNIT, slot);
}

void sample_jump_target(struct tokens *tokens, uint32_t slot, uint64_t address)
{
    if (tokens->level == GFX9)
        tokens_put(tokens, 0xB | slot << 5 | address / 4 << 16, 64);
    else
        tokens_put(tokens, 0x21 | slot << 11 | address / 4 << 16, tokens->level == GFX12 ? 72 : 64);
}
