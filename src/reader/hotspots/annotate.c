/* SPDX-License-Identifier: MIT */
#include "annotate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "walk.h"

/* Loops are gone through again, to find loads that are awaited some iterations later. */
#define LOOP_REPEATS 3u
/* Bounds that work, as a multiple of the shader's length. */
#define MAX_PASSES 32u

/* The operations that a wait counter holds, oldest first. */
struct counter_queue {
    uint32_t operations[ISA_COUNTER_LIMIT];
    uint32_t count;
};

struct annotation {
    struct hotspot_shader *shader;
    enum gfx_level level;
    struct counter_queue queues[ISA_COUNTER_COUNT];
};

static bool leaves(enum isa_kind kind)
{
    return kind == ISA_END || kind == ISA_JUMP || kind == ISA_BRANCH;
}

/* The code ends with the last instruction that leaves it, before the padding or any data. Of a
 * shader that did not run, nothing is kept. */
static void drop_padding(struct hotspot_shader *shader)
{
    const struct hotspot_instruction *instructions = shader->instructions;
    size_t count = shader->instruction_count;
    while (count > 0 && instructions[count - 1].figures.hits == 0)
        count--;
    for (size_t i = count;
         count > 0 && i < shader->instruction_count && instructions[i].kind != ISA_PADDING &&
         instructions[i].kind != ISA_INVALID;
         i++)
        if (leaves(instructions[i].kind))
            count = i + 1;
    shader->instruction_count = count;
}

/* The index of the instruction that a branch goes back to, or SIZE_MAX. */
static size_t loop_start(const struct annotation *annotation, size_t index)
{
    const struct hotspot_shader *shader = annotation->shader;
    const struct hotspot_instruction *at = &shader->instructions[index];
    if (at->kind != ISA_BRANCH)
        return SIZE_MAX;
    int64_t distance =
        isa_decode(annotation->level, shader->code + at->offset, at->size).branch_offset;
    const struct hotspot_instruction *target =
        distance < 0 ? shader_instruction_at(shader, (uint64_t)(at->offset + at->size + distance))
                     : NULL;
    return target ? (size_t)(target - shader->instructions) : SIZE_MAX;
}

static void find_loops(const struct annotation *annotation)
{
    struct hotspot_line *lines = annotation->shader->lines;
    size_t count = annotation->shader->instruction_count;
    for (size_t i = 0; i < count; i++) {
        size_t start = loop_start(annotation, i);
        if (start != SIZE_MAX)
            lines[start].loop_end = (uint32_t)i + 1;
    }
    /* First each line gets the change in depth from the line before. */
    for (size_t i = 0; i < count; i++) {
        if (lines[i].loop_end)
            lines[i].loop_depth++;
        if (lines[i].loop_end && lines[i].loop_end < count)
            lines[lines[i].loop_end].loop_depth--;
    }
    for (size_t i = 1; i < count; i++)
        lines[i].loop_depth += lines[i - 1].loop_depth;
}

static struct isa_counter_use counter_use(const struct annotation *annotation, size_t index)
{
    const struct hotspot_instruction *at = &annotation->shader->instructions[index];
    if (at->kind == ISA_INVALID)
        return (struct isa_counter_use){0};
    return isa_counter_use(annotation->level, at->kind, annotation->shader->code + at->offset);
}

/* A wait's cause is replaced by that of its operations, where they are found. */
static enum hotspot_cause own_cause(enum isa_kind kind, const struct isa_counter_use *use)
{
    const uint32_t memory = 1u << ISA_COUNTER_LOAD | 1u << ISA_COUNTER_STORE |
                            1u << ISA_COUNTER_SAMPLE | 1u << ISA_COUNTER_BVH;
    switch (kind) {
    case ISA_VALU:
    case ISA_INTERPOLATION:
    case ISA_DEPENDENCY_WAIT:
        return CAUSE_VECTOR_ALU;
    case ISA_SALU:
    case ISA_BRANCH:
    case ISA_CALL:
    case ISA_JUMP:
        return CAUSE_SCALAR_ALU;
    case ISA_SMEM:
        return CAUSE_SCALAR_MEMORY;
    case ISA_VMEM:
        return CAUSE_MEMORY;
    case ISA_LDS:
        return CAUSE_LDS;
    case ISA_EXPORT:
        return CAUSE_EXPORT;
    case ISA_BARRIER:
    case ISA_BARRIER_WAIT:
        return CAUSE_BARRIER;
    case ISA_END:
        return CAUSE_END;
    case ISA_WAIT:
        return use->awaited & memory ? CAUSE_MEMORY : CAUSE_OTHER;
    default:
        return CAUSE_OTHER;
    }
}

/* Operations come oldest first. The last one of the slowest kind is kept in front. */
static void add_awaited(struct hotspot_line *lines, size_t wait, uint32_t operation)
{
    struct hotspot_line *line = &lines[wait];
    for (uint32_t i = 0; i < line->awaited_count; i++)
        if (line->awaited[i] == operation)
            return;
    uint32_t position = 0;
    while (position < line->awaited_count &&
           lines[line->awaited[position]].cause < lines[operation].cause)
        position++;
    if (position == HOTSPOT_MAX_AWAITED)
        return;
    line->awaited_count = MIN(line->awaited_count + 1, HOTSPOT_MAX_AWAITED);
    memmove(line->awaited + position + 1, line->awaited + position,
            (line->awaited_count - position - 1) * sizeof(*line->awaited));
    line->awaited[position] = operation;
}

static void keep_newest(struct counter_queue *queue, uint32_t count)
{
    count = MIN(count, queue->count);
    memmove(queue->operations, queue->operations + queue->count - count,
            count * sizeof(*queue->operations));
    queue->count = count;
}

static void use_counters(struct annotation *annotation, size_t index)
{
    if (annotation->shader->instructions[index].figures.hits == 0)
        return;
    struct isa_counter_use use = counter_use(annotation, index);
    bool is_wait = annotation->shader->instructions[index].kind == ISA_WAIT;
    for (unsigned counter = 0; counter < ISA_COUNTER_COUNT; counter++) {
        struct counter_queue *queue = &annotation->queues[counter];
        if (use.awaited >> counter & 1) {
            for (uint32_t i = 0; is_wait && i + use.limits[counter] < queue->count; i++)
                add_awaited(annotation->shader->lines, index, queue->operations[i]);
            keep_newest(queue, use.limits[counter]);
        }
        if (use.raised >> counter & 1) {
            keep_newest(queue, ISA_COUNTER_LIMIT - 1);
            queue->operations[queue->count++] = (uint32_t)index;
        }
    }
}

/* Goes through the instructions that ran, in the order of their addresses, keeping the counters as
 * the hardware would. Both sides of a condition are taken to run, as they do for a divergent wave.
 */
static void tie_waits(struct annotation *annotation)
{
    const struct hotspot_shader *shader = annotation->shader;
    size_t budget = MAX_PASSES * shader->instruction_count;
    for (size_t i = 0; i < shader->instruction_count; i++) {
        size_t start =
            shader->instructions[i].figures.hits > 0 ? loop_start(annotation, i) : SIZE_MAX;
        use_counters(annotation, i);
        for (unsigned repeat = 0; start != SIZE_MAX && repeat < LOOP_REPEATS && i - start < budget;
             repeat++) {
            budget -= i - start;
            for (size_t again = start; again < i; again++)
                use_counters(annotation, again);
        }
    }
}

static void add_costs(const struct annotation *annotation)
{
    struct hotspot_shader *shader = annotation->shader;
    for (size_t i = 0; i < shader->instruction_count; i++) {
        const struct hotspot_instruction *at = &shader->instructions[i];
        struct hotspot_line *line = &shader->lines[i];
        line->cost = at->figures.latency;
        if (at->kind == ISA_BARRIER && at->figures.hits > 0)
            line->cost += at->next->figures.idle;
        if (line->awaited_count > 0)
            line->cause = shader->lines[line->awaited[0]].cause;
        shader->cost += line->cost;
        shader->cost_by_cause[line->cause] += line->cost;
    }
}

static bool find_main_cause(struct hotspot_shader *shader)
{
    for (enum hotspot_cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (shader->cost_by_cause[cause] > shader->cost_by_cause[shader->main_cause])
            shader->main_cause = cause;

    uint64_t *costs = calloc(shader->instruction_count, sizeof(*costs));
    if (!costs)
        return false;
    for (uint32_t i = 0; i < shader->instruction_count; i++) {
        const struct hotspot_line *line = &shader->lines[i];
        uint32_t charged = line->awaited_count > 0 ? line->awaited[0] : i;
        costs[charged] += line->cause == shader->main_cause ? line->cost : 0;
        if (costs[charged] > costs[shader->main_instruction])
            shader->main_instruction = charged;
    }
    free(costs);
    return true;
}

bool annotate_shader(struct hotspot_shader *shader, enum gfx_level level)
{
    struct annotation annotation = {.shader = shader, .level = level};
    drop_padding(shader);
    if (shader->instruction_count == 0)
        return true;
    shader->lines = calloc(shader->instruction_count, sizeof(*shader->lines));
    if (!shader->lines)
        return false;
    for (size_t i = 0; i < shader->instruction_count; i++) {
        struct isa_counter_use use = counter_use(&annotation, i);
        shader->lines[i].cause = own_cause(shader->instructions[i].kind, &use);
        shader->lines[i].is_store = use.is_store;
    }
    find_loops(&annotation);
    tie_waits(&annotation);
    add_costs(&annotation);
    return find_main_cause(shader);
}
