/* SPDX-License-Identifier: MIT */
#include "creation.h"

#include <stdlib.h>

#include "binaries.h"
#include "core/backend.h"
#include "executables.h"
#include "identity.h"
#include "ray_groups.h"

struct creation creation_begin(struct device *device, uint32_t count, const void *infos,
                               size_t info_size, const VkPipeline *created)
{
    struct edited_infos *edited =
        device->added.pipeline_executables
            ? edited_infos_create(device->pipelines, infos, count, info_size)
            : NULL;
    return (struct creation){
        .count = count,
        .infos = edited ? edited->infos : infos,
        .edited = edited,
        .info_size = info_size,
        .created = created,
        .start_ns = cpu_log_now(&device->cpu_log),
    };
}

void deferred_creation_free(void *creation)
{
    if (creation)
        edited_infos_destroy(((struct creation *)creation)->edited);
    free(creation);
}

static struct pipeline *describe(struct device *device, VkPipeline handle,
                                 const struct pipeline_info *info)
{
    if (info->binaries) {
        uint64_t hash = binaries_hash(device, info->binaries);
        struct pipeline *original = handle_map_get(&device->pipelines->by_binary, hash);
        return original ? pipeline_with_shaders_of(original)
                        : pipeline_describe(device, info, hash);
    }

    /* The program will save its binaries, and a later run may create the pipeline from those alone.
     * So that the hash is the same then, it is made from the binaries in this run too. */
    uint64_t hash =
        info->flags & PIPELINE_CREATE_CAPTURE_DATA ? binaries_hash_of_pipeline(device, handle) : 0;
    struct pipeline *pipeline = pipeline_describe(device, info, hash);
    if (pipeline && hash)
        pipeline_remember_binary(device->pipelines, hash, pipeline);
    return pipeline;
}

/* Whatever the call's result, each pipeline that was not created is null. */
static void add_pipelines(struct device *device, const struct creation *creation)
{
    struct pipelines *all = device->pipelines;
    for (uint32_t i = 0; i < creation->count; i++) {
        VkPipeline handle = creation->created[i];
        if (!handle)
            continue;
        const void *create_info = (const char *)creation->infos + i * creation->info_size;
        const struct pipeline_info info = pipeline_info_read(create_info);
        struct pipeline *pipeline = describe(device, handle, &info);
        if (!pipeline)
            continue;
        pipeline->handle = HANDLE_KEY(handle);
        pipeline->has_executables =
            device->added.pipeline_executables &&
            (info.flags & PIPELINE_CREATE_KEEP_EXECUTABLES) == PIPELINE_CREATE_KEEP_EXECUTABLES;
        if (info.rays && device->backend->needs_ray_group_handles)
            ray_groups_describe(device, pipeline, handle, &info);
        pipeline_register(all, &all->pipelines, HANDLE_KEY(handle), pipeline,
                          info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
    }
}

/* Out of memory, the pipelines of a deferred operation stay unknown, and the edited create
 * infos are leaked, since the driver may still read them. */
VkResult creation_end(struct device *device, const struct creation *creation,
                      VkDeferredOperationKHR operation, VkResult result)
{
    cpu_log_call(&device->cpu_log, CPU_CALL_CREATE_PIPELINE, creation->start_ns, creation->count);
    if (result != VK_OPERATION_DEFERRED_KHR) {
        add_pipelines(device, creation);
        edited_infos_destroy(creation->edited);
        return result;
    }
    struct creation *kept = malloc(sizeof(*kept));
    if (kept) {
        *kept = *creation;
        if (!handle_map_insert(&device->pipelines->deferred, HANDLE_KEY(operation), kept))
            free(kept);
    }
    return result;
}

/* The lock holds back another thread that learns of the completion too, since that one could bind
 * the pipelines or free the arguments. */
void deferred_creation_complete(struct device *device, VkDeferredOperationKHR operation)
{
    struct pipelines *all = device->pipelines;
    pthread_mutex_lock(&all->deferred_lock);
    struct creation *creation = handle_map_remove(&all->deferred, HANDLE_KEY(operation));
    if (creation)
        add_pipelines(device, creation);
    pthread_mutex_unlock(&all->deferred_lock);
    deferred_creation_free(creation);
}

void deferred_creation_forget(struct device *device, VkDeferredOperationKHR operation)
{
    deferred_creation_free(handle_map_remove(&device->pipelines->deferred, HANDLE_KEY(operation)));
}

void pipelines_remove(struct device *device, VkPipeline handle)
{
    struct pipeline *pipeline =
        handle_map_remove(&device->pipelines->pipelines, HANDLE_KEY(handle));
    if (pipeline)
        pipeline->handle = 0; /* a new pipeline may get the same one */
    pipeline_unref(pipeline);
}
