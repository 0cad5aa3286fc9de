/* SPDX-License-Identifier: MIT */
/* Stepping through a SPIR-V module. The numbers are from its specification, sections 2.3 and 3. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SPIRV_MAGIC = 0x07230203,
    SPIRV_HEADER_WORDS = 5,
    OP_SOURCE = 3,
    OP_NAME = 5,
    OP_STRING = 7,
    OP_EXT_INST_IMPORT = 11,
    OP_EXT_INST = 12,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_FUNCTION = 54,
    OP_DECORATE = 71,
    OP_EXECUTION_MODE_ID = 331,
};

/* Whole instructions, up to the first function at most. */
struct declarations {
    const uint32_t *begin, *end;
};

static inline uint32_t length_of(const uint32_t *instruction)
{
    return instruction[0] >> 16;
}

static inline bool is(const uint32_t *instruction, uint32_t opcode, uint32_t min_length)
{
    return (instruction[0] & 0xffff) == opcode && length_of(instruction) >= min_length;
}

/* Whether a whole instruction that is no function stands at `at`. */
static inline bool is_declaration(const uint32_t *at, const uint32_t *end)
{
    return at < end && length_of(at) && length_of(at) <= (size_t)(end - at) &&
           !is(at, OP_FUNCTION, 1);
}

static inline bool is_spirv(const uint32_t *code, size_t words)
{
    return words >= SPIRV_HEADER_WORDS && code[0] == SPIRV_MAGIC;
}
