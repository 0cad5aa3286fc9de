/* SPDX-License-Identifier: MIT */
#include "spirv.h"

#include <stdlib.h>
#include <xxhash.h>

#include "spirv_words.h"

/* From the SPIR-V specification, section 3. */
enum {
    MODEL_COMPUTE = 5,
    MODE_LOCAL_SIZE = 17,
    MODE_LOCAL_SIZE_ID = 38,
    DECORATION_SPEC_ID = 1,
    DECORATION_BUILT_IN = 11,
    BUILT_IN_WORKGROUP_SIZE = 25,
};

/* Each kernel costs a few passes over the declarations, so further ones get no size. */
#define MAX_KERNELS 64

static bool is_kernel(const uint32_t *instruction)
{
    return is(instruction, OP_ENTRY_POINT, 4) && instruction[1] == MODEL_COMPUTE;
}

/* Entry points come before decorations, so a module without kernels is left early. */
static uint32_t find_kernels(const uint32_t *code, size_t words, struct declarations *found)
{
    uint32_t count = 0;
    if (!is_spirv(code, words))
        return 0;
    const uint32_t *at = found->begin = code + SPIRV_HEADER_WORDS, *end = code + words;
    while (is_declaration(at, end) && (count || !is(at, OP_DECORATE, 1))) {
        count += is_kernel(at);
        at += length_of(at);
    }
    found->end = at;
    return count < MAX_KERNELS ? count : MAX_KERNELS;
}

static struct spirv_dimension find_constant(const struct declarations *module, uint32_t id)
{
    struct spirv_dimension dimension = {.spec_id = UINT32_MAX};
    for (const uint32_t *at = module->begin; at < module->end; at += length_of(at)) {
        if (is(at, OP_DECORATE, 4) && at[1] == id && at[2] == DECORATION_SPEC_ID)
            dimension.spec_id = at[3];
        else if ((is(at, OP_CONSTANT, 4) || is(at, OP_SPEC_CONSTANT, 4)) && at[2] == id)
            dimension.value = at[3];
    }
    return dimension;
}

/* The WorkgroupSize built-in comes later in a module than an execution mode, and overrides it. */
static void find_size(const struct declarations *module, uint32_t function,
                      struct spirv_dimension size[3])
{
    const uint32_t *operands = NULL;
    bool are_ids = false;
    uint32_t built_in = 0;
    for (const uint32_t *at = module->begin; at < module->end; at += length_of(at)) {
        if (is(at, OP_DECORATE, 4) && at[2] == DECORATION_BUILT_IN &&
            at[3] == BUILT_IN_WORKGROUP_SIZE) {
            built_in = at[1];
        } else if (is(at, OP_EXECUTION_MODE, 6) && at[1] == function && at[2] == MODE_LOCAL_SIZE) {
            operands = at + 3;
            are_ids = false;
        } else if ((is(at, OP_EXECUTION_MODE_ID, 6) && at[1] == function &&
                    at[2] == MODE_LOCAL_SIZE_ID) ||
                   ((is(at, OP_CONSTANT_COMPOSITE, 6) || is(at, OP_SPEC_CONSTANT_COMPOSITE, 6)) &&
                    at[2] == built_in)) {
            operands = at + 3;
            are_ids = true;
        }
    }
    for (int i = 0; i < 3; i++) {
        size[i] = are_ids ? find_constant(module, operands[i])
                          : (struct spirv_dimension){.value = operands ? operands[i] : 0,
                                                     .spec_id = UINT32_MAX};
    }
}

struct spirv_summary *spirv_summarize(const uint32_t *code, size_t size_bytes)
{
    struct declarations module = {0};
    uint32_t count = find_kernels(code, size_bytes / sizeof(*code), &module);
    struct spirv_summary *summary = malloc(sizeof(*summary) + count * sizeof(summary->kernels[0]));
    if (!summary)
        return NULL;
    summary->hash = XXH3_64bits(code, size_bytes);
    summary->kernel_count = 0;
    for (const uint32_t *at = module.begin; summary->kernel_count < count; at += length_of(at)) {
        if (!is_kernel(at))
            continue;
        struct spirv_kernel *kernel = &summary->kernels[summary->kernel_count++];
        const char *name = (const char *)(at + 3);
        kernel->name_hash = XXH3_64bits(name, strnlen(name, (length_of(at) - 3) * sizeof(*at)));
        find_size(&module, at[2], kernel->size);
    }
    return summary;
}

static uint32_t specialize(struct spirv_dimension dimension, const VkSpecializationInfo *info)
{
    for (uint32_t i = 0; info && i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->constantID == dimension.spec_id && entry->size == sizeof(dimension.value))
            memcpy(&dimension.value, (const char *)info->pData + entry->offset, entry->size);
    }
    return dimension.value;
}

uint32_t spirv_workgroup_invocations(const struct spirv_summary *summary, const char *entry_point,
                                     const VkSpecializationInfo *specialization)
{
    uint64_t name_hash = XXH3_64bits(entry_point, strlen(entry_point));
    for (uint32_t i = 0; i < summary->kernel_count; i++) {
        const struct spirv_dimension *size = summary->kernels[i].size;
        if (summary->kernels[i].name_hash == name_hash) {
            return specialize(size[0], specialization) * specialize(size[1], specialization) *
                   specialize(size[2], specialization);
        }
    }
    return 0;
}
