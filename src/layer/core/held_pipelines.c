/* SPDX-License-Identifier: MIT */
#include "held_pipelines.h"

#include <stdlib.h>

struct held_pipelines *held_pipelines_create(size_t recent_count)
{
    struct held_pipelines *held = calloc(1, sizeof(*held) + recent_count * sizeof(*held->recent));
    if (held) {
        atomic_init(&held->references, 1);
        held->recent_mask = recent_count - 1;
    }
    return held;
}

struct held_pipelines *held_pipelines_ref(struct held_pipelines *held)
{
    atomic_fetch_add_explicit(&held->references, 1, memory_order_relaxed);
    return held;
}

void held_pipelines_unref(struct held_pipelines *held)
{
    if (!held || --held->references > 0)
        return;
    for (size_t i = 0; i < held->all.count; i++)
        pipeline_unref(held->all.items[i]);
    free(held->all.items);
    free(held);
}

bool held_pipelines_add(struct held_pipelines *held, struct pipeline *pipeline)
{
    if (!ARRAY_APPEND(&held->all, pipeline))
        return false;
    pipeline_ref(pipeline);
    uint64_t handle = pipeline->handle;
    if (handle)
        held->recent[held_pipelines_index(held, handle)] = pipeline;
    return true;
}
