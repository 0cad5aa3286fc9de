/* SPDX-License-Identifier: MIT */
#include "held_pipelines.h"

#include <stdlib.h>

struct held_pipelines *held_pipelines_create(size_t hash_count)
{
    size_t recent_count = hash_count + HELD_PIPELINE_PLACES - 1;
    struct held_pipelines *held = calloc(1, sizeof(*held) + recent_count * sizeof(*held->recent));
    if (held) {
        atomic_init(&held->references, 1);
        held->hash_mask = hash_count - 1;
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
    if (!handle)
        return true;
    /* It takes a free place or a destroyed pipeline's, and otherwise the last. */
    struct pipeline **place = held_pipelines_place(held, handle);
    for (size_t i = 1; i < HELD_PIPELINE_PLACES && *place && (*place)->handle; i++)
        place++;
    *place = pipeline;
    return true;
}
