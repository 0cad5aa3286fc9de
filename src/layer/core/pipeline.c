/* SPDX-License-Identifier: MIT */
#include "pipeline.h"

#include <stdlib.h>

struct shader_module *shader_module_ref(struct shader_module *module)
{
    atomic_fetch_add_explicit(&module->references, 1, memory_order_relaxed);
    return module;
}

void shader_module_unref(struct shader_module *module)
{
    if (!module || --module->references > 0)
        return;
    object_name_set(&module->name, NULL);
    free(module->summary);
    free(module);
}

void pipeline_executables_free(struct pipeline_executables *executables)
{
    for (uint32_t i = 0; executables && i < executables->count; i++) {
        struct pipeline_executable *executable = &executables->items[i];
        for (uint32_t j = 0; j < executable->listing_count; j++)
            free(executable->listings[j].pData);
        free(executable->listings);
        free(executable->statistics);
    }
    free(executables);
}

/* One allocation, since each logged bind of shader objects makes a pipeline. */
struct pipeline *pipeline_create(uint32_t max_stages, uint32_t max_parts)
{
    struct pipeline *pipeline =
        calloc(1, sizeof(*pipeline) + max_stages * sizeof(*pipeline->stages) +
                      max_parts * sizeof(*pipeline->parts));
    if (!pipeline)
        return NULL;
    pipeline->references = 1;
    pipeline->stages = (void *)(pipeline + 1);
    pipeline->parts = (void *)(pipeline->stages + max_stages);
    return pipeline;
}

struct pipeline *pipeline_ref(struct pipeline *pipeline)
{
    atomic_fetch_add_explicit(&pipeline->references, 1, memory_order_relaxed);
    return pipeline;
}

void pipeline_unref(struct pipeline *pipeline)
{
    if (!pipeline || --pipeline->references > 0)
        return;
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        shader_module_unref(pipeline->stages[i].module);
        free(pipeline->stages[i].entry_point);
    }
    for (uint32_t i = 0; i < pipeline->part_count; i++)
        pipeline_unref(pipeline->parts[i]);
    object_name_set(&pipeline->name, NULL);
    pipeline_executables_free(pipeline->executables);
    free(pipeline->ray_groups.items);
    free(pipeline);
}
