/* SPDX-License-Identifier: MIT */
/* What the layer knows of each of the program's command buffers, and which of them it probes.
 *
 * A probed command buffer is recorded twice: the program's own stays as it is, and a twin gets the
 * same commands with the probes. Only a capture submits the twin, in the other's place. The twin
 * comes from the same pool, so it uses the program's allocator, is reset, trimmed and destroyed
 * with the pool, and is pending only while the program believes its own buffer to be.
 *
 * The program synchronises a pool and its command buffers, so none of this needs a lock. */
#pragma once

#include "core/recording.h"
#include "core/registry.h"
#include "label_filter.h"
#include "util/macros.h"

struct command_buffer {
    /* Aligned, so that two recording threads share no cache line. */
    _Alignas(CACHE_LINE_BYTES) struct device *device;
    struct recording *logging;   /* `recording`, until it ends */
    struct recording *recording; /* NULL if unprobed */
    VkCommandBuffer twin;        /* outlives a reset, for the next recording to use */
    /* Resetting a pool visits all of its buffers, and needs only their first cache line. */
    VkCommandBuffer handle;
    struct command_buffer *next;

    /* Since vkBeginCommandBuffer. */
    bool probes_labels; /* it is being logged, and the back end does not defer labels */
    struct pass_state pass;
    bool has_passes, starts_resumed;
    bool lacks_probes;        /* it or a secondary went unprobed as the device was not armed */
    bool is_shareable;        /* several command buffers may hold it as a secondary at once */
    const char *unrepeatable; /* the name of a command in it that rules out a twin */
    unsigned marks;           /* enum label_mark */
    struct label_change labels;
    VkCommandBufferUsageFlags usage;
    uint64_t begin_tick; /* see struct arming */
    VkPipeline pipelines[BIND_POINT_COUNT];
    VkRenderPass render_pass;
    uint32_t subpass;
    uint64_t shader_objects[SHADER_STAGE_COUNT]; /* only while logging */
    struct label_filter label_filter;            /* likewise */

    char *name; /* the program's debug name, or NULL */
    bool is_secondary;
    struct log_size last_log; /* the next log is likely to need as much */
    bool was_reusable;        /* an earlier recording was not one-time-submit */
    struct command_pool *pool;
    struct command_buffer *prev;
};

/* False when out of memory. */
bool command_pools_create(struct device *device);
void command_pools_destroy(struct device *device);

/* NULL on a passive device, or if memory ran out when it was allocated. */
static inline struct command_buffer *command_buffer_of(VkCommandBuffer handle)
{
    return handle_map_find(&registry.command_buffers, DISPATCHABLE_KEY(handle));
}

/* The last recording if it was probed from end to end, else NULL. Takes NULL too. */
static inline struct recording *command_buffer_recording(const struct command_buffer *buffer)
{
    return buffer && buffer->recording && !buffer->recording->failed ? buffer->recording : NULL;
}

/* The twin that is being recorded, or null. Takes NULL too. */
static inline VkCommandBuffer command_buffer_open_twin(const struct command_buffer *buffer)
{
    return buffer && buffer->logging ? buffer->twin : VK_NULL_HANDLE;
}

/* For a buffer that is being logged: deals with a call that needs no probes, and returns false for
 * any other. `count` is that of its `struct command_work`. */
static inline bool command_buffer_absorb(struct command_buffer *buffer, enum command_id id,
                                         uint64_t count)
{
    struct recording *recording = buffer->logging;
    enum command_kind kind = command_kind_of(id);
    if (kind == COMMAND_KIND_BARRIER)
        return recording->ignores_barriers;
    if (kind_is_label(kind))
        return recording->defers_labels;
    return kind_is_work(kind) && !label_filter_is_behind(&buffer->label_filter, &buffer->labels) &&
           recording_join(recording, id, count);
}

/* These follow the program's calls. Memory that runs out leaves the object unknown, and unprobed.
 */
void command_pool_add(struct device *device, VkCommandPool handle,
                      const VkCommandPoolCreateInfo *info);
void command_pool_remove(struct device *device, VkCommandPool handle);
void command_pool_reset(struct device *device, VkCommandPool handle);
void command_buffers_add(struct device *device, const VkCommandBufferAllocateInfo *info,
                         const VkCommandBuffer *handles);
void command_buffer_remove(struct command_buffer *buffer);
void command_buffer_begin(struct command_buffer *buffer, const VkCommandBufferBeginInfo *info);
void command_buffer_end(struct command_buffer *buffer);
void command_buffer_reset(struct command_buffer *buffer, VkCommandBufferResetFlags flags);
/* From its next recording the twin has that name too, for validation messages and crash reports. */
void command_buffer_set_name(struct command_buffer *buffer, const char *name);

/* Starts a log for an unprobed buffer, with the probes in the buffer itself, if that can be done.
 */
void command_buffer_probe_in_place(struct command_buffer *buffer);
/* Gives up the twin and the log of this recording. `unrepeatable` names the command that is the
 * cause, in static storage, or is NULL. */
void command_buffer_stop_probing(struct command_buffer *buffer, const char *unrepeatable);
