/* SPDX-License-Identifier: MIT */
/* Assembles small shaders, and writes the tokens of waves that run them. It spells out each
 * encoding itself. Aborts when out of memory. */
#pragma once

#include "token_writer.h"

enum operation {
    OP_VALU,
    OP_VALU_WITH_LITERAL,
    OP_SALU,
    OP_LOAD, /* from a buffer */
    OP_LDS,
    OP_EXPORT,
    OP_NOP,
    OP_BARRIER,
    OP_DEPENDENCY_WAIT, /* s_waitcnt_depctr or s_wait_alu; on GFX9, s_nop */
    OP_WAIT_FOR_LOADS,  /* until at most `operand` are left */
    OP_BRANCH,          /* to the instruction with the index `operand`, on a condition */
    OP_SET_PC,
    OP_END,
};

struct sample_instruction {
    enum operation operation;
    uint32_t operand;
};

#define SAMPLE_MAX_INSTRUCTIONS 64

struct sample_program {
    uint32_t code[3 * SAMPLE_MAX_INSTRUCTIONS];
    uint32_t size;
    uint32_t offsets[SAMPLE_MAX_INSTRUCTIONS];
};

struct sample_program sample_assemble(enum gfx_level level,
                                      const struct sample_instruction *instructions, size_t count);

/* `choice` says whether a branch is taken, and whether an instruction whose token is optional has
 * one. OP_END ends the wave. */
void sample_run(struct tokens *tokens, uint32_t slot, enum operation operation, bool choice);
/* The target of the slot's oldest OP_SET_PC, or where it goes on after a trap. */
void sample_jump_target(struct tokens *tokens, uint32_t slot, uint64_t address);
