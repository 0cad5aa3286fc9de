/* SPDX-License-Identifier: MIT */
#include "pipeline_records.h"

#include <errno.h>
#include <stdlib.h>

#include "util/hash_table.h"
#include "util/macros.h"

struct written_hash {
    uint64_t hash;
    UT_hash_handle hh;
};

/* Adds the hash to the set, and says whether it was new. */
static bool is_new(struct pipeline_records *records, struct written_hash **set, uint64_t hash)
{
    struct written_hash *entry;
    HASH_FIND(hh, *set, &hash, sizeof(hash), entry);
    if (entry)
        return false;
    if ((entry = calloc(1, sizeof(*entry)))) {
        entry->hash = hash;
        HASH_ADD_OR_FREE(*set, hash, entry);
    }
    if (!entry)
        records->context->status = -ENOMEM;
    return entry != NULL;
}

static const char *stage_name(VkShaderStageFlagBits stage)
{
    /* In the order of Vulkan's bits. */
    static const char *const names[] = {
        "vertex",
        "tessellation control",
        "tessellation evaluation",
        "geometry",
        "fragment",
        "compute",
        "task",
        "mesh",
        "ray generation",
        "any hit",
        "closest hit",
        "miss",
        "intersection",
        "callable",
    };
    for (size_t bit = 0; bit < ARRAY_LENGTH(names); bit++) {
        if (stage == 1u << bit)
            return names[bit];
    }
    return "other";
}

/* Calls `visit` for the pipeline's own stages, and then for those of its parts. */
static void for_each_stage(struct pipeline_records *records, const struct pipeline *pipeline,
                           void (*visit)(struct pipeline_records *, const struct pipeline_stage *))
{
    for (uint32_t i = 0; i < pipeline->stage_count; i++)
        visit(records, &pipeline->stages[i]);
    for (uint32_t i = 0; i < pipeline->part_count; i++)
        for_each_stage(records, pipeline->parts[i], visit);
}

static void write_name(struct context_writer *context, const struct object_name *name)
{
    char text[NAME_MAX_SIZE];
    if (object_name_get(name, text))
        context_text(context, "name", text);
}

static void write_spirv(struct pipeline_records *records, const struct pipeline_stage *stage)
{
    const struct shader_module *module = stage->module;
    if (module->spirv_size == 0 || !is_new(records, &records->modules, module->hash))
        return;
    context_begin_record(records->context, "spirv");
    context_hash(records->context, "hash", module->hash);
    context_bytes(records->context, "code", module->spirv, module->spirv_size);
    context_end_record(records->context);
}

static void write_stage(struct pipeline_records *records, const struct pipeline_stage *stage)
{
    static const char *const origins[] = {
        [SHADER_ORIGIN_SPIRV] = "spirv",
        [SHADER_ORIGIN_IDENTIFIER] = "identifier",
        [SHADER_ORIGIN_BINARY] = "binary",
    };
    struct context_writer *context = records->context;
    context_begin_object(context, NULL);
    context_text(context, "stage", stage_name(stage->stage));
    context_hash(context, "hash", stage->module->hash);
    context_text(context, "hash_of", origins[stage->module->origin]);
    if (stage->entry_point && *stage->entry_point)
        context_text(context, "entry_point", stage->entry_point);
    write_name(context, &stage->module->name);
    context_end_object(context);
}

static void write_statistic(struct context_writer *context,
                            const VkPipelineExecutableStatisticKHR *statistic)
{
    const VkPipelineExecutableStatisticValueKHR *value = &statistic->value;
    context_begin_object(context, NULL);
    context_text(context, "name", statistic->name);
    context_text(context, "description", statistic->description);
    switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        context_bool(context, "value", value->b32);
        break;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
        context_int(context, "value", value->i64);
        break;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
        context_uint(context, "value", value->u64);
        break;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR: {
        /* One that is too large, or no number, gets no value. */
        double millionths = value->f64 * 1e6 + (value->f64 < 0 ? -0.5 : 0.5);
        if (millionths > (double)INT64_MIN && millionths < (double)INT64_MAX)
            context_int(context, "value_millionths", (int64_t)millionths);
        break;
    }
    default:
        break;
    }
    context_end_object(context);
}

static void write_executable(struct context_writer *context,
                             const struct pipeline_executable *executable)
{
    context_begin_object(context, NULL);
    context_text(context, "name", executable->properties.name);
    context_begin_array(context, "stages");
    for (uint32_t bit = 1; bit; bit <<= 1) {
        if (executable->properties.stages & bit)
            context_text(context, NULL, stage_name((VkShaderStageFlagBits)bit));
    }
    context_end_array(context);
    context_uint(context, "subgroup_size", executable->properties.subgroupSize);

    context_begin_array(context, "statistics");
    for (uint32_t i = 0; i < executable->statistic_count; i++)
        write_statistic(context, &executable->statistics[i]);
    context_end_array(context);

    context_begin_array(context, "listings");
    for (uint32_t i = 0; i < executable->listing_count; i++) {
        const VkPipelineExecutableInternalRepresentationKHR *listing = &executable->listings[i];
        if (!listing->isText || !listing->pData)
            continue;
        context_begin_object(context, NULL);
        context_text(context, "name", listing->name);
        context_text(context, "description", listing->description);
        context_text(context, "text", listing->pData);
        context_end_object(context);
    }
    context_end_array(context);
    context_end_object(context);
}

void pipeline_records_add(struct pipeline_records *records, const struct pipeline *pipeline)
{
    if (!pipeline || !is_new(records, &records->pipelines, pipeline->unique_hash))
        return;
    struct context_writer *context = records->context;
    for_each_stage(records, pipeline, write_spirv);

    context_begin_record(context, "pipeline");
    context_hash(context, "hash", pipeline->hash);
    context_hash(context, "trace_hash", pipeline->unique_hash);
    write_name(context, &pipeline->name);
    if (pipeline->workgroup_invocations)
        context_uint(context, "workgroup_invocations", pipeline->workgroup_invocations);
    context_begin_array(context, "stages");
    for_each_stage(records, pipeline, write_stage);
    context_end_array(context);

    const struct pipeline_executables *executables = pipeline->executables;
    if (executables) {
        context_begin_array(context, "executables");
        for (uint32_t i = 0; i < executables->count; i++)
            write_executable(context, &executables->items[i]);
        context_end_array(context);
    }
    context_end_record(context);
}

void pipeline_records_finish(struct pipeline_records *records)
{
    HASH_FREE_ALL(records->pipelines, free);
    HASH_FREE_ALL(records->modules, free);
}
