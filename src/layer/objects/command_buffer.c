/* SPDX-License-Identifier: MIT */
#include "command_buffer.h"

#include <stdlib.h>
#include <utlist.h>

#include "core/arming.h"
#include "core/backend.h"
#include "hook_slots.h"
#include "render_pass.h"
#include "settings/settings.h"
#include "trigger/rerecording.h"

/* The first few recordings are always probed: a short program may record all of its work before the
 * label that begins a capture. */
#define START_UP_RECORDINGS 16
/* A recording that has lasted this long, or that is made this soon after the start, is taken to be
 * one that the program keeps. */
#define LONG_TICKS (UINT64_C(256) * RERECORDING_TICKS_PER_FRAME)
/* Recording this many commands of a pool twice in each frame costs too little to matter. To
 * allocate, begin, end and free a twin costs about as much as COMMANDS_PER_TWIN commands. */
#define CHEAP_COMMANDS 128
#define COMMANDS_PER_TWIN 16
/* The `hash_count` of a recording's own held_pipelines, and of those that a pool shares. */
#define OWN_PIPELINE_HASHES 32
#define SHARED_PIPELINE_HASHES 256
/* A pool then starts anew, so that it does not keep destroyed pipelines for ever. */
#define MAX_SHARED_PIPELINES 1024

struct command_pool {
    _Alignas(CACHE_LINE_BYTES) uint32_t family;
    VkCommandPool handle;
    bool is_protected;
    bool is_reset; /* and none of its buffers has been begun since */
    struct command_buffer *buffers;
    struct held_pipelines *pipelines; /* shared by its one-time recordings; may be NULL */
    /* How often the program begins reusable command buffers again, and how often it frees them. */
    struct rerecording replaced, freed;
    uint64_t freed_frame;
    size_t freed_commands; /* in that frame */
};

struct command_pools {
    struct handle_map by_handle;
    atomic_uint start_up_recordings;
    pthread_mutex_t lock;         /* no lock is taken under it */
    struct rerecording destroyed; /* pools that held reusable recordings; under `lock` */
};

struct hook_slot hook_slots[1 << HOOK_SLOT_BITS];

static void stop_logging(struct command_buffer *buffer)
{
    hook_slot_release(buffer->handle);
    buffer->logging = NULL;
    buffer->probes_labels = false;
}

static inline void drop_recording(struct command_buffer *buffer)
{
    stop_logging(buffer);
    if (buffer->recording)
        recording_unref(buffer->recording);
    buffer->recording = NULL;
}

static void drop_shared_pipelines(struct command_pool *pool)
{
    held_pipelines_unref(pool->pipelines);
    pool->pipelines = NULL;
}

/* Gives a reference for a new recording, or NULL when out of memory. A reusable recording may live
 * long, and so holds only its own pipelines. */
static struct held_pipelines *choose_held_pipelines(const struct command_buffer *buffer)
{
    struct command_pool *pool = buffer->pool;
    if (!(buffer->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT))
        return held_pipelines_create(OWN_PIPELINE_HASHES);
    if (pool->pipelines && pool->pipelines->all.count > MAX_SHARED_PIPELINES)
        drop_shared_pipelines(pool);
    if (!pool->pipelines)
        pool->pipelines = held_pipelines_create(SHARED_PIPELINE_HASHES);
    return pool->pipelines ? held_pipelines_ref(pool->pipelines) : NULL;
}

static void free_twin(struct command_buffer *buffer)
{
    const struct device *device = buffer->device;
    if (buffer->twin)
        device->vk.FreeCommandBuffers(device->handle, buffer->pool->handle, 1, &buffer->twin);
    buffer->twin = VK_NULL_HANDLE;
}

/* It does not free the twin, which goes with its pool. */
static void free_command_buffer(struct command_buffer *buffer)
{
    handle_map_remove(&registry.command_buffers, DISPATCHABLE_KEY(buffer->handle));
    drop_recording(buffer);
    free(buffer->labels.begun.items);
    free(buffer->name);
    free(buffer);
}

static void free_pool(void *value)
{
    struct command_pool *pool = value;
    struct command_buffer *buffer, *next;
    DL_FOREACH_SAFE (pool->buffers, buffer, next)
        free_command_buffer(buffer);
    drop_shared_pipelines(pool);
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
    return handle_map_find(&device->command_pools->by_handle, HANDLE_KEY(handle));
}

void command_pool_add(struct device *device, VkCommandPool handle,
                      const VkCommandPoolCreateInfo *info)
{
    struct command_pool *pool = aligned_alloc(_Alignof(struct command_pool), sizeof(*pool));
    if (!pool)
        return;

    struct command_pools *pools = device->command_pools;
    pthread_mutex_lock(&pools->lock);
    *pool = (struct command_pool){
        .family = info->queueFamilyIndex,
        .handle = handle,
        .is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT,
        .freed = pools->destroyed,
    };
    pthread_mutex_unlock(&pools->lock);
    if (!handle_map_insert(&pools->by_handle, HANDLE_KEY(handle), pool))
        free(pool);
}

void command_pool_remove(struct device *device, VkCommandPool handle)
{
    struct command_pools *pools = device->command_pools;
    struct command_pool *pool = handle_map_remove(&pools->by_handle, HANDLE_KEY(handle));
    if (!pool)
        return;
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

void command_pool_reset(struct device *device, VkCommandPool handle)
{
    struct command_pool *pool = pool_of(device, handle);
    if (!pool || pool->is_reset)
        return;
    for (struct command_buffer *buffer = pool->buffers; buffer; buffer = buffer->next)
        drop_recording(buffer);
    pool->is_reset = true;
}

void command_buffers_add(struct device *device, const VkCommandBufferAllocateInfo *info,
                         const VkCommandBuffer *handles)
{
    struct command_pool *pool = pool_of(device, info->commandPool);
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
}

/* Unprobed commands are not counted, so a buffer that may have many draws is taken to be long. */
static size_t estimate_commands(const struct command_buffer *buffer)
{
    if (buffer->last_log.commands)
        return buffer->last_log.commands;
    bool has_shaders = buffer->has_passes || buffer->pipelines[BIND_POINT_GRAPHICS] ||
                       buffer->pipelines[BIND_POINT_COMPUTE];
    return has_shaders ? CHEAP_COMMANDS : 0;
}

/* A new buffer does not show whether it will be kept. So a pool that frees only a few short ones,
 * such as uploads, goes on giving twins to all. */
static void note_freed(const struct command_buffer *buffer)
{
    struct command_pool *pool = buffer->pool;
    uint64_t tick = buffer->device->arming->tick, frame = tick / RERECORDING_TICKS_PER_FRAME;
    if (pool->freed_frame != frame)
        pool->freed_commands = 0;
    pool->freed_frame = frame;
    pool->freed_commands += COMMANDS_PER_TWIN + estimate_commands(buffer);
    if (pool->freed_commands > CHEAP_COMMANDS)
        rerecording_note(&pool->freed, tick);
}

void command_buffer_remove(struct command_buffer *buffer)
{
    if (buffer->was_reusable)
        note_freed(buffer);
    free_twin(buffer);
    DL_DELETE(buffer->pool->buffers, buffer);
    free_command_buffer(buffer);
}

/* A twin more than doubles the cost of recording, so only what may be captured gets one. */
static bool may_be_captured(struct command_buffer *buffer, uint64_t previous_begin_tick)
{
    struct device *device = buffer->device;
    uint64_t tick = device->arming->tick;
    struct rerecording *rerecording =
        buffer->was_reusable ? &buffer->pool->replaced : &buffer->pool->freed;
    bool seems_static =
        buffer->was_reusable ? tick - previous_begin_tick >= LONG_TICKS : tick < LONG_TICKS;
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
    return is_reusable && (seems_static || !rerecording_is_steady(rerecording, tick));
}

static bool can_be_probed(const struct command_buffer *buffer)
{
    return !buffer->pool->is_protected && !buffer->unrepeatable;
}

/* `probed` is the twin or the buffer itself. The back end may decline. */
static void start_logging(struct command_buffer *buffer, VkCommandBuffer probed, bool is_late)
{
    struct recording *recording =
        recording_create(buffer->device, probed, buffer->pool->family, buffer->last_log);
    if (!recording)
        return;
    recording->usage = buffer->usage;
    recording->is_secondary = buffer->is_secondary;
    recording->is_in_place = probed == buffer->handle;
    recording->opened_late = is_late;
    recording->pass = buffer->pass;
    memset(buffer->shader_objects, 0, sizeof(buffer->shader_objects));
    recording->pipelines = choose_held_pipelines(buffer);
    if (!recording->pipelines || !buffer->device->backend->recording_begin(recording)) {
        recording_destroy(recording);
        return;
    }
    label_filter_start(&buffer->label_filter, &buffer->labels);
    buffer->probes_labels = !recording->defers_labels;
    buffer->recording = buffer->logging = recording;
}

static void name_twin(const struct command_buffer *buffer)
{
    const struct device *device = buffer->device;
    const VkDebugUtilsObjectNameInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
        .objectType = VK_OBJECT_TYPE_COMMAND_BUFFER,
        .objectHandle = DISPATCHABLE_KEY(buffer->twin),
        .pObjectName = buffer->name,
    };
    device->vk.SetDebugUtilsObjectNameEXT(device->handle, &info);
}

void command_buffer_set_name(struct command_buffer *buffer, const char *name)
{
    free(buffer->name);
    buffer->name = name ? strdup(name) : NULL;
}

static bool allocate_twin(struct command_buffer *buffer)
{
    const struct device *device = buffer->device;
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = buffer->pool->handle,
        .level = buffer->is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY
                                      : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1,
    };
    VkCommandBuffer twin;
    if (device->vk.AllocateCommandBuffers(device->handle, &info, &twin) != VK_SUCCESS)
        return false;
    buffer->twin = twin;
    return device->set_loader_data(device->handle, twin) == VK_SUCCESS;
}

static void begin_twin(struct command_buffer *buffer, const VkCommandBufferBeginInfo *info)
{
    if ((buffer->twin || allocate_twin(buffer)) &&
        buffer->device->vk.BeginCommandBuffer(buffer->twin, info) == VK_SUCCESS)
        start_logging(buffer, buffer->twin, false);
    if (buffer->logging && buffer->name)
        name_twin(buffer);
}

/* Recording twice would slow the very work that is captured, and a one-time buffer that runs in a
 * capture never runs outside it. */
static bool needs_twin(const struct command_buffer *buffer)
{
    const struct device *device = buffer->device;
    return buffer->is_secondary || !(buffer->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) ||
           !device->added.probes_in_place || !device->arming->takes_new_work;
}

void command_buffer_begin(struct command_buffer *buffer, const VkCommandBufferBeginInfo *info)
{
    drop_recording(buffer);
    buffer->pool->is_reset = false;
    uint64_t previous_begin_tick = buffer->begin_tick;
    bool continues_pass =
        buffer->is_secondary && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    buffer->pass = (struct pass_state){
        .inside = continues_pass,
        .is_object = continues_pass && info->pInheritanceInfo->renderPass,
        .views = continues_pass ? inherited_views(buffer->device, info->pInheritanceInfo) : 1,
    };
    buffer->has_passes = buffer->starts_resumed = false;
    buffer->is_shareable = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    buffer->unrepeatable = buffer->device->unhooked_command;
    buffer->marks = 0;
    label_change_clear(&buffer->labels);
    buffer->usage = info->flags;
    buffer->begin_tick = buffer->device->arming->tick;
    memset(buffer->pipelines, 0, sizeof(buffer->pipelines));

    buffer->lacks_probes = !may_be_captured(buffer, previous_begin_tick);
    if (!buffer->lacks_probes && can_be_probed(buffer)) {
        if (needs_twin(buffer)) {
            begin_twin(buffer, info);
        } else {
            free_twin(buffer);
            start_logging(buffer, buffer->handle, false);
        }
    }
    if (!buffer->logging) {
        free_twin(buffer);
        drop_shared_pipelines(buffer->pool);
    }
    if (!buffer->twin)
        hook_slot_claim(buffer->handle, &buffer->device->vk, buffer, buffer->logging != NULL);
}

void command_buffer_probe_in_place(struct command_buffer *buffer)
{
    hook_slot_release(buffer->handle);
    if (can_be_probed(buffer))
        start_logging(buffer, buffer->handle, true);
}

void command_buffer_stop_probing(struct command_buffer *buffer, const char *unrepeatable)
{
    if (!buffer->unrepeatable)
        buffer->unrepeatable = unrepeatable;
    if (buffer->twin) {
        free_twin(buffer);
        drop_recording(buffer);
    } else if (buffer->logging) {
        /* The program's buffer holds probes, so what they write to must stay. */
        buffer->logging->failed = true;
    }
}

void command_buffer_end(struct command_buffer *buffer)
{
    struct device *device = buffer->device;
    if ((buffer->labels.ended || buffer->labels.begun.count) && !device->has_spanning_labels)
        device->has_spanning_labels = true;
    struct recording *recording = buffer->logging;
    stop_logging(buffer);
    if (!recording)
        return;
    label_filter_end_row(&buffer->label_filter, &buffer->labels, recording);
    if (!recording->failed)
        device->backend->recording_end(recording);
    buffer->last_log = (struct log_size){recording->commands.count, recording->text.count};
    if (recording->failed ||
        (buffer->twin && device->vk.EndCommandBuffer(buffer->twin) != VK_SUCCESS))
        command_buffer_stop_probing(buffer, NULL);
}

void command_buffer_reset(struct command_buffer *buffer, VkCommandBufferResetFlags flags)
{
    if (buffer->twin && buffer->device->vk.ResetCommandBuffer(buffer->twin, flags) != VK_SUCCESS)
        free_twin(buffer);
    drop_recording(buffer);
}
