/* SPDX-License-Identifier: MIT */
/* What the layer knows of each of the program's command buffers, and which of them it probes.
 * The program synchronises a pool and its command buffers, so none of this needs a lock. */
#pragma once

#include "core/hook.h"
#include "core/recording.h"
#include "core/registry.h"
#include "trigger/rerecording.h"
#include "util/macros.h"

struct command_buffer {
    /* Aligned, so that two recording threads share no cache line. */
    _Alignas(64) struct device *device;
    struct recording *logging;   /* `recording`, until it ends */
    struct recording *recording; /* NULL if unprobed */

    /* Since vkBeginCommandBuffer. */
    struct pass_state pass;
    bool has_passes, starts_resumed;
    bool lacks_probes; /* it, or a secondary, would have had more in an armed device */
    unsigned marks;    /* enum label_mark */
    struct label_change labels;
    VkCommandBufferUsageFlags usage;
    VkPipeline pipelines[BIND_POINT_COUNT];
    VkRenderPass render_pass;
    uint32_t subpass;
    uint64_t shader_objects[SHADER_STAGE_COUNT]; /* only while logging */

    VkCommandBuffer handle;
    bool is_secondary;
    size_t last_log_size; /* commands; the next log is likely to need as many */
    bool was_reusable;    /* an earlier recording was not one-time-submit */
    struct command_pool *pool;
    struct command_buffer *prev, *next;
};

/* False when out of memory. */
bool command_pools_create(struct device *device);
void command_pools_destroy(struct device *device);

/* NULL on a passive device, or if memory ran out when it was allocated. */
static inline struct command_buffer *command_buffer_of(VkCommandBuffer handle)
{
    uint64_t key = DISPATCHABLE_KEY(handle);
    struct command_buffer *buffer = handle_map_peek(&registry.command_buffers, key);
    return LIKELY(buffer) ? buffer : handle_map_get(&registry.command_buffers, key);
}

/* The quick test at the top of a hook: NULL unless it is certain that nothing is being logged. */
static inline struct command_buffer *command_buffer_if_idle(VkCommandBuffer handle)
{
    struct command_buffer *buffer =
        handle_map_peek(&registry.command_buffers, DISPATCHABLE_KEY(handle));
    return buffer && !buffer->logging ? buffer : NULL;
}

/* The last recording if it was probed from end to end, else NULL. Takes NULL too. */
static inline struct recording *command_buffer_recording(const struct command_buffer *buffer)
{
    return buffer && buffer->recording && !buffer->recording->failed ? buffer->recording : NULL;
}

/* Starts the log, unless the back end or the pool rules it out. */
void command_buffer_start_logging(struct command_buffer *buffer, bool is_late);

extern const struct hook command_buffer_hooks[];
