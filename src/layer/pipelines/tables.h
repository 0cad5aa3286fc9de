/* SPDX-License-Identifier: MIT */
/* What the files of this folder share for one device. */
#pragma once

#include "core/device.h"
#include "core/pipeline.h"
#include "newer_api.h"

/* clang-format off */
/* The next layer's functions that `device->vk` has no types for. One that it lacks is NULL. */
struct pipeline_dispatch {
#define X(name, result, ...) result (VKAPI_PTR *name)(VkDevice, __VA_ARGS__);
    NEWER_PIPELINE_FUNCTIONS(X)
#undef X
};
/* clang-format on */

/* The maps of modules and pipelines hold references. */
struct pipelines {
    struct pipeline_dispatch vk;
    bool uses_identifiers; /* the program has enabled shaderModuleIdentifier */

    /* By handle. */
    struct handle_map modules;   /* struct shader_module */
    struct handle_map pipelines; /* struct pipeline, as are shader objects */
    struct handle_map shaders;

    /* By the hash of what a program keeps in its cache. Entries stay while the device lives. */
    struct handle_map by_identifier; /* struct shader_module */
    struct handle_map by_binary;     /* struct pipeline */

    /* Held while a creation moves from `deferred` to `pipelines`. `hash_lock` and the locks of
     * maps and names are taken under it. */
    pthread_mutex_t deferred_lock;
    struct handle_map deferred; /* by VkDeferredOperationKHR; see creation.c */

    /* Guards `hash_counts`, and each hash that is not final. Only a map's lock is taken under it.
     */
    pthread_mutex_t hash_lock;
    struct handle_map hash_counts; /* how many pipelines have had each hash, as a uintptr_t */
};
