/* SPDX-License-Identifier: MIT */
/* The times are those of AMD's rocprof-trace-decoder 0.1.6; docs/decoding.md lists the differences.
 */
#include "walk.h"

#include <stdlib.h>
#include <sys/param.h>

#define STEP(category) STEP_BIT(SQTT_CATEGORY_##category)

/* The classes of step that stand for an instruction and need no special handling. A vector or
 * memory instruction that reaches no unit, as when no lane is active, gives an immediate. */
static const uint16_t plain_steps[ISA_KIND_COUNT] = {
    [ISA_VALU] = STEP(VALU) | STEP(IMMED),
    [ISA_INTERPOLATION] = STEP(VALU) | STEP(LDS) | STEP(IMMED),
    [ISA_SALU] = STEP(SALU),
    [ISA_SMEM] = STEP(SMEM) | STEP(IMMED),
    [ISA_VMEM] = STEP(VMEM) | STEP(FLAT) | STEP(BVH) | STEP(IMMED),
    [ISA_LDS] = STEP(LDS) | STEP(BVH) | STEP(EXPORT) | STEP(IMMED), /* GDS goes by the export bus */
    [ISA_EXPORT] = STEP(EXPORT) | STEP(IMMED),
    [ISA_BRANCH] = STEP(JUMP) | STEP(NEXT),
    [ISA_CALL] = STEP_BIT(STEP_SET_PC),
    [ISA_JUMP] = STEP_BIT(STEP_SET_PC),
    [ISA_WAIT] = STEP(IMMED),
    [ISA_CONTROL] = STEP(IMMED) | STEP(MESSAGE) | STEP(SALU),
};

static int compare_offsets(const void *offset, const void *instruction)
{
    return COMPARE(*(const uint64_t *)offset,
                   ((const struct hotspot_instruction *)instruction)->offset);
}

struct hotspot_instruction *shader_instruction_at(const struct hotspot_shader *shader,
                                                  uint64_t offset)
{
    return bsearch(&offset, shader->instructions, shader->instruction_count,
                   sizeof(*shader->instructions), compare_offsets);
}

/* Hints have no token, so the walk never stops at one. */
static struct hotspot_instruction *past_hints(struct walker *walker,
                                              struct hotspot_instruction *instruction)
{
    if (!instruction)
        return &walker->nowhere;
    return instruction->kind == ISA_ALU_HINT ? instruction->next : instruction;
}

static void link_instructions(struct walker *walker, struct hotspot_shader *shader)
{
    struct hotspot_instruction *first = shader->instructions,
                               *end = first + shader->instruction_count;
    for (struct hotspot_instruction *at = end, *next = NULL; at-- != first; next = at)
        at->next = past_hints(walker, next);
    for (struct hotspot_instruction *at = first; at != end; at++) {
        if (at->kind == ISA_JUMP)
            at->next = &walker->jumping;
        if (at->kind != ISA_BRANCH && at->kind != ISA_CALL)
            continue;
        int64_t distance =
            isa_decode(walker->level, shader->code + at->offset, at->size).branch_offset;
        at->target = past_hints(
            walker, shader_instruction_at(shader, (uint64_t)(at->offset + at->size + distance)));
        if (at->kind == ISA_CALL)
            at->next = at->target;
    }
}

bool walker_prepare(struct walker *walker, struct hotspot_shader *shader)
{
    if (shader->instructions)
        return true;
    shader->instructions = calloc(shader->size / 4, sizeof(*shader->instructions));
    if (!shader->instructions) {
        walker->out_of_memory = true;
        return false;
    }
    for (uint32_t offset = 0; offset < shader->size;) {
        struct isa_instruction decoded =
            isa_decode(walker->level, shader->code + offset, shader->size - offset);
        shader->instructions[shader->instruction_count++] = (struct hotspot_instruction){
            .plain_steps = plain_steps[decoded.kind],
            .kind = (uint8_t)decoded.kind,
            .size = (uint8_t)decoded.size,
            .offset = offset,
        };
        offset += decoded.size;
    }
    link_instructions(walker, shader);
    return true;
}

struct walk walk_begin(struct walker *walker, struct hotspot_shader *shader, uint64_t start_time)
{
    struct walk walk = {.at = &walker->outside,
                        .shaders = {shader},
                        .shader_count = shader != NULL,
                        .previous_end = UINT64_MAX,
                        .latest_end = start_time};
    if (shader)
        walk.at = past_hints(walker, walker_prepare(walker, shader) ? shader->instructions : NULL);
    return walk;
}

/* In what follows, `sign` is that of walk_advance(). It is a constant in the hot loop. */
#define SPECIALISED __attribute__((always_inline)) static inline

SPECIALISED void add(uint64_t *sum, uint64_t value, int sign)
{
    if (sign != 0)
        *sum += value * (uint64_t)sign;
}

SPECIALISED void add_time(struct walk *walk, struct hotspot_figures *figures,
                          const struct step *step, int sign)
{
    uint64_t start = MIN(step->time, step->ready), end = step->time + step->cycles;
    add(&figures->latency, end - start, sign);
    add(&figures->stall, step->time - start, sign);
    if (start > walk->latest_end)
        add(&figures->idle, start - walk->latest_end, sign);
    walk->previous_end = end;
    walk->latest_end = MAX(walk->latest_end, end);
}

SPECIALISED void take_step(struct walk *walk, const struct step *step, int sign)
{
    struct hotspot_instruction *at = walk->at;
    add(&at->figures.hits, 1, sign);
    add_time(walk, &at->figures, step, sign);
    walk->at = step->class_bit == STEP(JUMP) ? at->target : at->next;
}

/* For an instruction without a token, which lasts from the previous one's end until `end`. */
static void take_gap(struct walk *walk, uint64_t end, int sign)
{
    uint64_t start = walk->previous_end == UINT64_MAX ? walk->latest_end : walk->previous_end;
    add(&walk->at->figures.hits, 1, sign);
    add(&walk->at->figures.latency, end - MIN(start, end), sign);
    walk->latest_end = MAX(walk->latest_end, end);
    walk->at = walk->at->next;
}

static void note_shader(struct walk *walk, struct hotspot_shader *shader)
{
    for (uint32_t i = 0; i < walk->shader_count; i++)
        if (walk->shaders[i] == shader)
            return;
    if (walk->shader_count < WALK_MAX_SHADERS)
        walk->shaders[walk->shader_count++] = shader;
}

static bool go_to(struct walker *walker, struct walk *walk, uint64_t address, int sign)
{
    if (address == 0) { /* A call needs no token for its target. */
        if (walk->at == &walker->jumping)
            walk->at = &walker->outside;
        return true;
    }
    struct hotspot_shader *shader = shader_map_find(walker->map, address);
    if (!shader && walk->shader_count == 0 && walk->copied_shader) {
        shader = walk->copied_shader;
        address = shader->address;
    }
    walk->at = &walker->outside;
    walk->is_in_barrier = false;
    if (!shader || !walker_prepare(walker, shader))
        return !shader;
    walk->at = past_hints(walker, shader_instruction_at(shader, address - shader->address));
    if (walk->shader_count > 0 && address == shader->address)
        add(&shader->waves, 1, sign);
    note_shader(walk, shader);
    return true;
}

static void take_step_outside(struct walker *walker, struct walk *walk, const struct step *step,
                              int sign)
{
    if (step->class_bit != STEP_BIT(STEP_WAVE_END)) {
        add(&walker->steps_outside, 1, sign);
        add_time(walk, &walker->outside.figures, step, 0);
    }
}

/* Returns whether the step was the barrier's. On GFX9 a barrier may have two: a message as the wave
 * enters it, and an immediate as it leaves. */
static bool pass_barrier(const struct walker *walker, struct walk *walk, const struct step *step,
                         int sign)
{
    struct hotspot_instruction *at = walk->at;
    bool is_entering = !walk->is_in_barrier;
    bool is_own =
        is_entering || (step->class_bit == STEP(IMMED) && walker->expects_optional_tokens);
    if (is_own)
        add_time(walk, &at->figures, step, sign);
    add(&at->figures.hits, is_entering, sign);
    walk->is_in_barrier = is_entering && step->class_bit == STEP(MESSAGE);
    walk->at = walk->is_in_barrier ? at : at->next;
    return is_own;
}

/* False if the step does not fit. */
__attribute__((noinline)) static bool take_rare_step(struct walker *walker, struct walk *walk,
                                                     const struct step *step, int sign)
{
    if (step->class_bit == STEP_BIT(STEP_TARGET))
        return go_to(walker, walk, step->address, sign);
    if (walk->at == &walker->outside) {
        take_step_outside(walker, walk, step, sign);
        return true;
    }
    while (!(walk->at->plain_steps & step->class_bit)) {
        bool is_optional_token = walker->expects_optional_tokens && step->class_bit == STEP(IMMED);
        switch (walk->at->kind) {
        case ISA_DEPENDENCY_WAIT:
        case ISA_BARRIER_WAIT:
            if (is_optional_token) {
                take_step(walk, step, sign);
                return true;
            }
            if (walk->at->kind == ISA_BARRIER_WAIT)
                take_gap(walk, MIN(step->time, step->ready), sign);
            else
                walk->at = walk->at->next;
            break;
        case ISA_BARRIER:
            if (!walk->is_in_barrier && !(step->class_bit & (STEP(IMMED) | STEP(MESSAGE))))
                return false;
            if (pass_barrier(walker, walk, step, sign))
                return true;
            break;
        case ISA_END: /* It has a token of its own on GFX9. */
            if (step->class_bit != STEP_BIT(STEP_WAVE_END))
                return walker->level == GFX9 && step->class_bit == STEP(MESSAGE);
            take_gap(walk, step->time, sign);
            walk->at = &walker->nowhere;
            return true;
        default:
            return false;
        }
    }
    take_step(walk, step, sign);
    return true;
}

SPECIALISED bool take_steps(struct walker *walker, struct walk *walk,
                            const struct traced_wave *wave, int sign)
{
    struct walk local = *walk; /* stays in registers */
    for (const struct step *step = wave->steps, *end = step + wave->step_count; step != end;
         step++) {
        if (LIKELY(local.at->plain_steps & step->class_bit)) {
            take_step(&local, step, sign);
            continue;
        }
        *walk = local;
        if (!take_rare_step(walker, walk, step, sign))
            return false;
        local = *walk;
    }
    *walk = local;
    return walk->shader_count > 0;
}

/* Gives each sign a loop of its own. */
static bool take_signed_steps(struct walker *walker, struct walk *walk,
                              const struct traced_wave *wave, int sign)
{
    if (sign == 0)
        return take_steps(walker, walk, wave, 0);
    return sign > 0 ? take_steps(walker, walk, wave, 1) : take_steps(walker, walk, wave, -1);
}

/* Most waves fit, so their figures are added at once, and taken back in the rare other case.
 *
 * The sources disagree on whether a few instructions have a token, so a wave that does not fit is
 * tried again with the other expectation. The one that fitted last is tried first. */
bool walk_advance(struct walker *walker, struct walk *walk, const struct traced_wave *wave,
                  int sign)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        struct walk trial = *walk;
        if (take_signed_steps(walker, &trial, wave, sign)) {
            *walk = trial;
            return true;
        }
        trial = *walk;
        if (sign != 0)
            take_signed_steps(walker, &trial, wave, -sign);
        walker->expects_optional_tokens = !walker->expects_optional_tokens;
    }
    return false;
}
