/* SPDX-License-Identifier: MIT */
#include "shader_path.h"

#include "chip.h"
#include "options.h"

#include <string.h>

#define MAX_STEPS (PATH_EXACT_STEPS + 20000)
#define SGPR_COUNT 128
#define CACHE_DWORDS 256

/* The numbers of operands that are no register. */
enum {
    OPERAND_ZERO = 128,
    OPERAND_64 = 192,
    OPERAND_MINUS_16 = 208,
    OPERAND_LITERAL = 255,
};

enum {
    SOP2_ADD_U32,
    SOP2_SUB_U32,
    SOP2_ADD_I32,
    SOP2_SUB_I32,
};

/* Signed, and then again unsigned. */
enum comparison {
    EQUAL,
    UNEQUAL,
    GREATER,
    NOT_LESS,
    LESS,
    NOT_GREATER,
    COMPARISON_COUNT
};

struct value {
    bool is_known;
    uint32_t bits;
};

struct wave_state {
    const struct view *view;
    uint64_t pc;
    uint32_t words[2];
    struct value sgprs[SGPR_COUNT + 1], scc;
    uint8_t visits[256]; /* Of branches, by their address. */
    uint32_t random;

    uint64_t cache_address, cache_size;
    uint32_t cache[CACHE_DWORDS + 1];
};

static const struct value unknown;

static struct value known(uint32_t number)
{
    return (struct value){.is_known = true, .bits = number};
}

static bool fetch(struct wave_state *wave)
{
    if (wave->pc < wave->cache_address ||
        wave->pc + sizeof(wave->words) > wave->cache_address + wave->cache_size) {
        wave->cache_address = wave->pc;
        wave->cache_size =
            smaller(memory_extent(wave->view, wave->pc), CACHE_DWORDS * sizeof(uint32_t));
        if (wave->cache_size == 0 ||
            !memory_read(wave->view, "shader", wave->pc, wave->cache, (size_t)wave->cache_size))
            return false;
    }
    memcpy(wave->words, wave->cache + (wave->pc - wave->cache_address) / 4, sizeof(wave->words));
    return true;
}

static struct value operand(const struct wave_state *wave, unsigned number)
{
    if (number < SGPR_COUNT)
        return wave->sgprs[number];
    if (number <= OPERAND_MINUS_16)
        return known(number <= OPERAND_64 ? number - OPERAND_ZERO : OPERAND_64 - number);
    return number == OPERAND_LITERAL ? known(wave->words[1]) : unknown;
}

static struct value compare(unsigned opcode, struct value left, struct value right)
{
    if (!left.is_known || !right.is_known || opcode >= 2 * COMPARISON_COUNT)
        return unknown;
    int64_t difference = opcode < COMPARISON_COUNT
                             ? (int64_t)(int32_t)left.bits - (int32_t)right.bits
                             : (int64_t)left.bits - right.bits;
    const bool results[COMPARISON_COUNT] = {
        [EQUAL] = difference == 0,    [UNEQUAL] = difference != 0, [GREATER] = difference > 0,
        [NOT_LESS] = difference >= 0, [LESS] = difference < 0,     [NOT_GREATER] = difference <= 0,
    };
    return known(results[opcode % COMPARISON_COUNT]);
}

static struct value add(struct value left, struct value right, bool subtracts)
{
    return left.is_known && right.is_known
               ? known(subtracts ? left.bits - right.bits : left.bits + right.bits)
               : unknown;
}

static void run_sopk(struct wave_state *wave, unsigned opcode, struct value *result)
{
    unsigned comparison = opcode - by_generation(2, 3, 3);
    uint32_t constant = bits(wave->words[0], 0, 16), extended = (uint32_t)(int16_t)constant;
    if (opcode == 0) { /* s_movk_i32 */
        *result = known(extended);
    } else if (comparison < 2 * COMPARISON_COUNT) {
        wave->scc = compare(comparison, *result,
                            known(comparison < COMPARISON_COUNT ? extended : constant));
    } else {
        *result =
            opcode == by_generation(14, 15, 15) ? add(*result, known(extended), false) : unknown;
        wave->scc = unknown;
    }
}

static void run_scalar(struct wave_state *wave, const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode, source = bits(wave->words[0], 0, 8),
             move = by_generation(0, 3, 0);
    struct value left = operand(wave, source), right = operand(wave, bits(wave->words[0], 8, 8));
    struct value *result = &wave->sgprs[bits(wave->words[0], 16, 7)];
    if (instruction->format == FORMAT_SOPC) {
        wave->scc = compare(opcode, left, right);
    } else if (instruction->format == FORMAT_SOPK) {
        run_sopk(wave, opcode, result);
    } else if (instruction->format == FORMAT_SOP1 && opcode == move) {
        *result = left;
    } else if (instruction->format == FORMAT_SOP1 && opcode == move + 1) { /* s_mov_b64 */
        result[1] = source < SGPR_COUNT    ? wave->sgprs[source + 1]
                    : source <= OPERAND_64 ? known(0)
                                           : unknown;
        result[0] = left;
    } else if (instruction->format == FORMAT_SOP2 && opcode == by_generation(10, 10, 48)) {
        *result = !wave->scc.is_known ? unknown : wave->scc.bits ? left : right; /* s_cselect_b32 */
    } else {
        bool adds = instruction->format == FORMAT_SOP2 && opcode <= SOP2_SUB_I32;
        *result =
            adds ? add(left, right, opcode == SOP2_SUB_U32 || opcode == SOP2_SUB_I32) : unknown;
        wave->scc = unknown;
    }
}

static void forget(struct wave_state *wave, unsigned first, unsigned count)
{
    for (unsigned i = first; i < first + count && i < SGPR_COUNT; i++)
        wave->sgprs[i] = unknown;
}

/* Scalar loads, v_readfirstlane, v_readlane and vector comparisons. */
static void forget_other_results(struct wave_state *wave, const struct instruction *instruction)
{
    uint32_t word = wave->words[0];
    unsigned opcode = instruction->opcode, log2_dwords = opcode % 8;
    if (instruction->format == FORMAT_SMEM) /* From 5 on are GFX12's loads of three dwords. */
        forget(wave, bits(word, 6, 7), log2_dwords < 5 ? 1u << log2_dwords : 3);
    else if (instruction->format == FORMAT_VOP1 && opcode == 2)
        forget(wave, bits(word, 17, 8), 1);
    else if (instruction->format == FORMAT_VOP3 &&
             (opcode < 0x100 || opcode == by_generation(0x289, 0x360, 0x360)))
        forget(wave, bits(word, 0, 8), 1);
}

static bool takes_branch(struct wave_state *wave, unsigned opcode, bool trusts_scc)
{
    unsigned if_scc0 = by_generation(4, 4, 33);
    if (opcode == by_generation(2, 2, 32))
        return true;
    if (opcode - if_scc0 < 2 && wave->scc.is_known && trusts_scc)
        return wave->scc.bits == opcode - if_scc0;

    /* A fixed pattern could miss a loop's exit for ever, so later visits toss a coin. */
    uint8_t *visits = &wave->visits[wave->pc / 4 % COUNT_OF(wave->visits)];
    wave->random = wave->random * 1103515245 + 12345;
    bool goes_back = (int16_t)wave->words[0] < 0;
    bool loops_on = *visits < 2 || (*visits > 2 && bits(wave->random, 16, 1));
    if (*visits < 3)
        ++*visits;
    return loops_on == goes_back;
}

/* False if the wave cannot go on. */
static bool run_instruction(struct wave_state *wave, const struct instruction *instruction,
                            struct path_step *step, bool trusts_scc)
{
    wave->pc += 4 * (uint64_t)instruction->dwords;
    if (instruction->unit == UNIT_SCALAR) {
        run_scalar(wave, instruction);
    } else if (instruction->unit == UNIT_BRANCH) {
        step->is_taken = takes_branch(wave, instruction->opcode, trusts_scc);
        if (step->is_taken)
            wave->pc += (uint64_t)(4 * (int64_t)(int16_t)wave->words[0]);
    } else if (instruction->unit == UNIT_SET_PC) {
        const struct value *pair = &wave->sgprs[bits(wave->words[0], 0, 7)];
        if (pair[0].is_known && pair[1].is_known)
            step->target =
                ((uint64_t)pair[1].bits << 32 | pair[0].bits) & ADDRESS_MASK & ~UINT64_C(3);
        wave->pc = step->target;
    } else {
        forget_other_results(wave, instruction);
    }
    return instruction->unit != UNIT_END && wave->pc != 0;
}

struct path shader_path_follow(const struct view *view, const struct shader_launch *launch)
{
    struct wave_state wave = {.view = view, .pc = launch->address};
    for (unsigned i = 0; i < launch->user_sgpr_count; i++)
        wave.sgprs[launch->first_user_sgpr + i] = known(launch->user_data[i]);

    struct path path = {0};
    for (size_t capacity = 0; path.count < MAX_STEPS && fetch(&wave);) {
        struct instruction instruction = instruction_read(wave.words);
        if (instruction.unit == UNIT_UNKNOWN)
            break;
        if (path.count == capacity) {
            capacity = 2 * capacity + 64;
            path.steps = checked(realloc(path.steps, capacity * sizeof(*path.steps)));
        }
        struct path_step *step = &path.steps[path.count++];
        *step = (struct path_step){.unit = instruction.unit};
        path.wait_count += instruction.unit == UNIT_WAIT;
        if (!run_instruction(&wave, &instruction, step,
                             path.count < smaller(options.exact_steps, PATH_EXACT_STEPS)))
            break;
    }
    return path;
}
