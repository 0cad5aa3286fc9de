/* SPDX-License-Identifier: MIT */
#include "command_buffer.h"

#include <stdlib.h>
#include <utlist.h>

#include "core/arming.h"
#include "core/backend.h"
#include "render_pass.h"
#include "settings/settings.h"

/* A short program may begin a capture by label with its work recorded already. */
#define START_UP_RECORDINGS 16

struct command_pool {
    _Alignas(64) uint32_t family;
    bool is_protected;
    struct command_buffer *buffers;
    /* Of reusable recordings: begun again, and freed. */
    struct rerecording replaced, freed;
};

struct command_pools {
    struct handle_map by_handle;
    atomic_uint start_up_recordings;
    pthread_mutex_t lock;
    struct rerecording destroyed; /* pools that held reusable recordings; under `lock` */
};

static void drop_recording(struct command_buffer *buffer)
{
    recording_unref(buffer->recording);
    buffer->recording = buffer->logging = NULL;
}

static void free_command_buffer(struct command_buffer *buffer)
{
    handle_map_remove(&registry.command_buffers, DISPATCHABLE_KEY(buffer->handle));
    DL_DELETE(buffer->pool->buffers, buffer);
    drop_recording(buffer);
    free(buffer->labels.begun.items);
    free(buffer);
}

static void free_pool(void *value)
{
    struct command_pool *pool = value;
    struct command_buffer *buffer, *next;
    DL_FOREACH_SAFE (pool->buffers, buffer, next)
        free_command_buffer(buffer);
    free(pool);
}

bool command_pools_create(struct device *device)
{
    struct command_pools *pools = device->command_pools = calloc(1, sizeof(*pools));
    return pools && pthread_mutex_init(&pools->lock, NULL) == 0 &&
           handle_map_init(&pools->by_handle, 64);
}

void command_pools_destroy(struct device *device)
{
    if (device->command_pools)
        handle_map_finish(&device->command_pools->by_handle, free_pool);
    free(device->command_pools);
    device->command_pools = NULL;
}

static struct command_pool *pool_of(const struct device *device, VkCommandPool handle)
{
    return handle_map_get(&device->command_pools->by_handle, HANDLE_KEY(handle));
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateCommandPool(VkDevice handle,
                                                             const VkCommandPoolCreateInfo *info,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkCommandPool *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.CreateCommandPool(handle, info, allocator, created);
    struct command_pool *pool =
        result == VK_SUCCESS ? aligned_alloc(_Alignof(struct command_pool), sizeof(*pool)) : NULL;
    if (!pool)
        return result;

    struct command_pools *pools = device->command_pools;
    pthread_mutex_lock(&pools->lock);
    *pool = (struct command_pool){
        .family = info->queueFamilyIndex,
        .is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT,
        .freed = pools->destroyed,
    };
    pthread_mutex_unlock(&pools->lock);
    if (!handle_map_insert(&pools->by_handle, HANDLE_KEY(*created), pool))
        free(pool);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_DestroyCommandPool(VkDevice handle, VkCommandPool destroyed,
                                                          const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    struct command_pools *pools = device->command_pools;
    struct command_pool *pool = handle_map_remove(&pools->by_handle, HANDLE_KEY(destroyed));
    if (pool) {
        uint64_t tick = device->arming->tick;
        bool held_reusable = pool->freed.is_started && pool->freed.last_tick == tick;
        for (const struct command_buffer *buffer = pool->buffers; buffer; buffer = buffer->next)
            held_reusable |= buffer->was_reusable;
        pthread_mutex_lock(&pools->lock);
        if (held_reusable)
            rerecording_note(&pools->destroyed, tick);
        pthread_mutex_unlock(&pools->lock);
        free_pool(pool);
    }
    device->vk.DestroyCommandPool(handle, destroyed, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_ResetCommandPool(VkDevice handle, VkCommandPool reset,
                                                            VkCommandPoolResetFlags flags)
{
    struct device *device = device_of(handle);
    struct command_pool *pool = pool_of(device, reset);
    VkResult result = device->vk.ResetCommandPool(handle, reset, flags);
    for (struct command_buffer *buffer = pool ? pool->buffers : NULL; buffer; buffer = buffer->next)
        drop_recording(buffer);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_AllocateCommandBuffers(
    VkDevice handle, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    VkResult result = device->vk.AllocateCommandBuffers(handle, info, handles);
    struct command_pool *pool = result == VK_SUCCESS ? pool_of(device, info->commandPool) : NULL;
    for (uint32_t i = 0; pool && i < info->commandBufferCount; i++) {
        struct command_buffer *buffer =
            aligned_alloc(_Alignof(struct command_buffer), sizeof(*buffer));
        if (!buffer)
            break;
        *buffer = (struct command_buffer){
            .device = device,
            .handle = handles[i],
            .is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY,
            .pool = pool,
        };
        if (handle_map_insert(&registry.command_buffers, DISPATCHABLE_KEY(handles[i]), buffer))
            DL_APPEND(pool->buffers, buffer);
        else
            free(buffer);
    }
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool,
                                                          uint32_t count,
                                                          const VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    for (uint32_t i = 0; i < count; i++) {
        struct command_buffer *buffer = command_buffer_of(handles[i]);
        if (!buffer)
            continue;
        if (buffer->was_reusable)
            rerecording_note(&buffer->pool->freed, device->arming->tick);
        free_command_buffer(buffer);
    }
    device->vk.FreeCommandBuffers(handle, pool, count, handles);
}

/* Probes cost about as much as the draws themselves, so only what may be captured gets them. */
static bool may_be_captured(struct command_buffer *buffer)
{
    struct device *device = buffer->device;
    uint64_t tick = device->arming->tick;
    struct rerecording *rerecording =
        buffer->was_reusable ? &buffer->pool->replaced : &buffer->pool->freed;
    if (buffer->was_reusable)
        rerecording_note(rerecording, tick);
    bool is_reusable = !(buffer->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    buffer->was_reusable = is_reusable;

    if (device->settings->probe == PROBE_ALWAYS || arming_wants_probes(device->arming))
        return true;
    if (device->settings->probe == PROBE_ARMED)
        return false;
    atomic_uint *early = &device->command_pools->start_up_recordings;
    if (tick < RERECORDING_TICKS_PER_FRAME && *early < START_UP_RECORDINGS) {
        ++*early;
        return true;
    }
    return is_reusable && !rerecording_is_steady(rerecording, tick);
}

void command_buffer_start_logging(struct command_buffer *buffer, bool is_late)
{
    if (buffer->pool->is_protected)
        return;
    struct recording *recording =
        recording_create(buffer->device, buffer->handle, buffer->pool->family);
    if (!recording)
        return;
    recording->usage = buffer->usage;
    recording->is_secondary = buffer->is_secondary;
    recording->opened_late = is_late;
    recording->pass = buffer->pass;
    memset(buffer->shader_objects, 0, sizeof(buffer->shader_objects));
    if (!buffer->device->backend->recording_begin(recording)) {
        free(recording);
        return;
    }
    recording->failed = !ARRAY_RESERVE(&recording->commands, buffer->last_log_size);
    buffer->device->recording_count++;
    buffer->recording = buffer->logging = recording;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_BeginCommandBuffer(VkCommandBuffer handle,
                                                              const VkCommandBufferBeginInfo *info)
{
    struct command_buffer *buffer = command_buffer_of(handle);
    VkResult result = device_of(handle)->vk.BeginCommandBuffer(handle, info);
    if (!buffer)
        return result;

    drop_recording(buffer);
    bool continues_pass =
        buffer->is_secondary && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    buffer->pass = (struct pass_state){
        .inside = continues_pass,
        .is_object = continues_pass && info->pInheritanceInfo->renderPass,
        .views = continues_pass ? inherited_views(buffer->device, info->pInheritanceInfo) : 1,
    };
    buffer->has_passes = buffer->starts_resumed = buffer->lacks_probes = false;
    buffer->marks = 0;
    label_change_clear(&buffer->labels);
    buffer->usage = info->flags;
    memset(buffer->pipelines, 0, sizeof(buffer->pipelines));
    if (result == VK_SUCCESS && may_be_captured(buffer))
        command_buffer_start_logging(buffer, false);
    else
        buffer->lacks_probes = true;
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_EndCommandBuffer(VkCommandBuffer handle)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer = command_buffer_of(handle);
    if (buffer && (buffer->labels.ended || buffer->labels.begun.count) &&
        !device->has_spanning_labels)
        device->has_spanning_labels = true;
    if (buffer && buffer->logging) {
        if (!buffer->logging->failed)
            device->backend->recording_end(buffer->logging);
        buffer->last_log_size = buffer->logging->commands.count;
        buffer->logging = NULL;
    }
    return device->vk.EndCommandBuffer(handle);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_ResetCommandBuffer(VkCommandBuffer handle,
                                                              VkCommandBufferResetFlags flags)
{
    VkResult result = device_of(handle)->vk.ResetCommandBuffer(handle, flags);
    struct command_buffer *buffer = command_buffer_of(handle);
    if (buffer)
        drop_recording(buffer);
    return result;
}

const struct hook command_buffer_hooks[] = {
    HOOK(CreateCommandPool),      HOOK(DestroyCommandPool), HOOK(ResetCommandPool),
    HOOK(AllocateCommandBuffers), HOOK(FreeCommandBuffers), HOOK(BeginCommandBuffer),
    HOOK(EndCommandBuffer),       HOOK(ResetCommandBuffer), {0},
};
