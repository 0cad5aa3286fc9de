/* SPDX-License-Identifier: MIT */
#include "present/shaders/wording.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define APPEND(text, ...) snprintf((text) + strlen(text), WORDING_SIZE - strlen(text), __VA_ARGS__)

static const struct {
    const char *word, *activity;
} causes[CAUSE_COUNT] = {
    [CAUSE_MEMORY] = {.word = "memory", .activity = "waiting for memory"},
    [CAUSE_SCALAR_MEMORY] = {.word = "scalar_memory", .activity = "waiting for scalar memory"},
    [CAUSE_LDS] = {.word = "lds", .activity = "waiting for LDS"},
    [CAUSE_EXPORT] = {.word = "export", .activity = "waiting for exports"},
    [CAUSE_BARRIER] = {.word = "barrier", .activity = "waiting for other waves"},
    [CAUSE_VECTOR_ALU] = {.word = "vector_alu", .activity = "in vector arithmetic"},
    [CAUSE_SCALAR_ALU] = {.word = "scalar_alu", .activity = "in scalar arithmetic and branches"},
    [CAUSE_END] = {.word = "end", .activity = "waiting for the last stores and exports"},
    [CAUSE_OTHER] = {.word = "other", .activity = "in sleeps, messages and other waits"},
};

const char *stage_word(enum hardware_stage stage)
{
    return stage == HOTSPOT_STAGE_UNKNOWN ? NULL : rgp_hardware_stage_name(stage);
}

const char *describe_stage(const struct hotspot_shader *shader, char text[WORDING_SIZE])
{
    static const char *const names[SHADER_STAGE_COUNT] = {
        [SHADER_STAGE_VERTEX] = "vertex",
        [SHADER_STAGE_TESS_CONTROL] = "tess control",
        [SHADER_STAGE_TESS_EVALUATION] = "tess evaluation",
        [SHADER_STAGE_GEOMETRY] = "geometry",
        [SHADER_STAGE_FRAGMENT] = "fragment",
        [SHADER_STAGE_COMPUTE] = "compute",
        [SHADER_STAGE_MESH] = "mesh",
        [SHADER_STAGE_TASK] = "task",
    };
    if (shader->function_name[0] && !strstr(shader->function_name, "_amdgpu_"))
        return shader->function_name;
    text[0] = '\0';
    for (enum shader_stage stage = 0; stage < SHADER_STAGE_COUNT; stage++)
        if (shader->api_stages >> stage & 1)
            APPEND(text, "%s%s", text[0] ? "+" : "", names[stage]);
    if (text[0])
        return text;
    return shader->stage == HARDWARE_STAGE_CS ? names[SHADER_STAGE_COMPUTE]
                                              : stage_word(shader->stage);
}

const char *cause_word(enum hotspot_cause cause)
{
    return causes[cause].word;
}

static const struct {
    const char *word, *phrase;
} resources[] = {
    [WAVE_RESOURCE_SLOTS] = {.word = "slots", .phrase = "the most that the chip holds"},
    [WAVE_RESOURCE_VGPRS] = {.word = "vgprs", .phrase = "limited by VGPRs"},
    [WAVE_RESOURCE_SGPRS] = {.word = "sgprs", .phrase = "limited by SGPRs"},
    [WAVE_RESOURCE_LDS] = {.word = "lds", .phrase = "limited by LDS"},
};

const char *resource_word(enum wave_resource resource)
{
    return resources[resource].word;
}

const char *describe_resources(const struct hotspot_shader *shader, char text[WORDING_SIZE])
{
    const struct rgp_shader_resources *used = &shader->resources;
    if (used->wave_size == 0)
        return NULL;
    snprintf(text, WORDING_SIZE,
             "wave%" PRIu32 ", %" PRIu32 " VGPRs, %" PRIu32 " SGPRs, %zu bytes of code",
             used->wave_size, used->vgprs, used->sgprs, shader->size);
    if (used->lds_bytes > 0)
        APPEND(text, ", %" PRIu32 " of LDS", used->lds_bytes);
    if (used->scratch_bytes > 0)
        APPEND(text, ", %" PRIu32 " of scratch a wave", used->scratch_bytes);
    return text;
}

const char *describe_occupancy(const struct hotspot_shader *shader, struct wave_limit limit,
                               char text[WORDING_SIZE])
{
    text[0] = '\0';
    if (shader->wave_cycles > 0)
        APPEND(text, "%.1f waves a SIMD%s",
               (double)shader->resident_wave_cycles / (double)shader->wave_cycles,
               limit.waves ? "; " : "");
    if (limit.waves > 0)
        APPEND(text, "%" PRIu32 " fit, %s%s", limit.waves, resources[limit.resource].phrase,
               limit.ignores_lds ? ", or fewer for want of LDS" : "");
    return text[0] ? text : NULL;
}

static const char *noun_of(const struct hotspot_shader *shader, size_t index)
{
    switch (shader->instructions[index].kind) {
    case ISA_VMEM:
        return shader->lines[index].is_store ? "store" : "load";
    case ISA_SMEM:
        return "load";
    case ISA_LDS:
        return "access";
    case ISA_EXPORT:
        return "export";
    case ISA_WAIT:
        return "wait";
    case ISA_BARRIER:
    case ISA_BARRIER_WAIT:
        return "barrier";
    default:
        return "instruction";
    }
}

const char *describe_main_cause(const struct hotspot_shader *shader, char text[WORDING_SIZE])
{
    if (shader->cost == 0)
        return NULL;
    snprintf(text, WORDING_SIZE, "%.0f%% %s",
             100.0 * (double)shader->cost_by_cause[shader->main_cause] / (double)shader->cost,
             causes[shader->main_cause].activity);
    if (shader->main_cause != CAUSE_END)
        APPEND(text, ", most at the %s at +0x%" PRIx32, noun_of(shader, shader->main_instruction),
               shader->instructions[shader->main_instruction].offset);
    return text;
}

const char *describe_instruction(const struct hotspot_shader *shader, size_t index,
                                 char text[WORDING_SIZE])
{
    const struct hotspot_instruction *instruction = &shader->instructions[index];
    if (shader->lines[index].text)
        return shader->lines[index].text;
    snprintf(text, WORDING_SIZE, "(%s)", isa_kind_name(instruction->kind));
    for (size_t at = 0; at < instruction->size; at += sizeof(uint32_t)) {
        uint32_t dword;
        memcpy(&dword, shader->code + instruction->offset + at, sizeof(dword));
        APPEND(text, " %08" PRIx32, le32toh(dword));
    }
    return text;
}

const char *describe_awaited(const struct hotspot_shader *shader, size_t index,
                             char text[WORDING_SIZE])
{
    const struct hotspot_line *line = &shader->lines[index];
    text[0] = '\0';
    for (uint32_t i = 0; i < line->awaited_count; i++)
        APPEND(text, "%s+0x%" PRIx32, i ? " " : "", shader->instructions[line->awaited[i]].offset);
    return text[0] ? text : NULL;
}
