/* SPDX-License-Identifier: MIT */
/* Keeps the pipelines that recordings bind alive, and finds one that is bound again.
 *
 * Taking a reference is an atomic operation on memory that the worker thread writes too, and so is
 * slow. One reference therefore serves many binds, and may serve several recordings from one
 * command pool. The program's synchronisation of that pool covers all changes but the last unref.
 */
#pragma once

#include "pipeline.h"
#include "util/macros.h"

/* A pipeline may be in this many places of `recent`, from its hash on. */
#define HELD_PIPELINE_PLACES 4

struct held_pipelines {
    atomic_uint references;
    char padding[CACHE_LINE_BYTES];  /* the worker writes the above, and each bind reads the rest */
    ARRAY_OF(struct pipeline *) all; /* a reference each; one may be here several times */
    size_t hash_mask;
    struct pipeline *recent[]; /* some of those, by the hash of their handles */
};

/* `hash_count` is a power of two. NULL when out of memory. */
struct held_pipelines *held_pipelines_create(size_t hash_count);
struct held_pipelines *held_pipelines_ref(struct held_pipelines *held);
/* Takes NULL too. Any thread. */
void held_pipelines_unref(struct held_pipelines *held);

/* False when out of memory. */
bool held_pipelines_add(struct held_pipelines *held, struct pipeline *pipeline);

/* The first place for a handle, by Fibonacci hashing. */
static inline struct pipeline **held_pipelines_place(struct held_pipelines *held, uint64_t handle)
{
    return &held->recent[(size_t)(handle * UINT64_C(0x9e3779b97f4a7c15) >> 48) & held->hash_mask];
}

/* NULL unless the pipeline that has this handle now is among the recent ones. */
static inline struct pipeline *held_pipelines_find(struct held_pipelines *held, uint64_t handle)
{
    struct pipeline **places = held_pipelines_place(held, handle);
    for (size_t i = 0; i < HELD_PIPELINE_PLACES && places[i]; i++) {
        if (atomic_load_explicit(&places[i]->handle, memory_order_relaxed) == handle)
            return places[i];
    }
    return NULL;
}
