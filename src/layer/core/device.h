/* SPDX-License-Identifier: MIT */
/* The layer's state for instances, devices and queues.
 * Locks are taken in this order: queue, list of open sessions, device, requests. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "chain_edit.h"
#include "dispatch.h"
#include "label_stack.h"
#include "object_name.h"
#include "util/handle_map.h"
#include "worker.h"

struct settings;

struct instance {
    VkInstance handle;
    uint32_t api_version; /* the program's */
    struct instance_dispatch vk;
};

struct queue {
    struct device *device;
    VkQueue handle;
    uint32_t family, index;
    VkQueueFlags flags;
    /* Held around every call on the queue, so that a back end can borrow it. */
    pthread_mutex_t lock;
    struct label_stack labels;            /* queue labels; under `lock`, as are the next two */
    struct label_stack command_labels;    /* that earlier submissions' command buffers left open */
    struct label_change submitted_labels; /* of the submission under way */
    struct object_name name;
};

/* What the back end has made possible beyond what the program asked for. */
struct device_additions {
    bool host_query_reset;
    bool rendering_barriers;      /* inside dynamic rendering */
    bool self_dependencies;       /* see self_dependency.h */
    atomic_bool subpass_barriers; /* until a render pass could not be given those */
};

struct device {
    struct device_dispatch vk;
    VkDevice handle; /* null during device_prepare */
    struct instance *instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t family_count;
    VkQueueFamilyProperties *families;
    uint32_t queue_count; /* every queue that the program asked for; none during device_prepare */
    struct queue *queues;
    PFN_vkSetDeviceLoaderData set_loader_data;

    const struct settings *settings;
    const struct backend *backend; /* NULL: the layer is passive on this device */
    void *backend_data;
    struct device_additions added;
    struct worker worker;
    struct pipelines *pipelines;
    struct command_pools *command_pools;
    struct handle_map render_passes;
    atomic_bool has_multiview_passes;
    atomic_bool has_spanning_labels;        /* some command buffer's labels were unbalanced */
    _Atomic(const char *) unhooked_command; /* one that twins would miss, so there are none */
    struct session *session;
    struct arming *arming; /* the session's */
};

/* What device_prepare may add to the program's vkCreateDevice. */
struct device_request {
    const VkDeviceCreateInfo *info;
    const char *extensions[4]; /* those that the program enables too are dropped */
    uint32_t extension_count;
    struct chain_edit chain; /* of features */
};

/* The device extensions below the layer, with room for `spare` more. Free `list` in any case. */
VkResult instance_list_extensions(const struct instance *instance, VkPhysicalDevice physical,
                                  uint32_t spare, VkExtensionProperties **list, uint32_t *count);
bool device_supports_extension(const struct device *device, const char *name);
bool device_info_enables_extension(const VkDeviceCreateInfo *info, const char *name);

/* A primary command buffer of the layer's own, with the loader's data set. */
VkResult device_allocate_command_buffer(struct device *device, VkCommandPool pool,
                                        VkCommandBuffer *command_buffer);

/* A buffer of the layer's own, mapped, in coherent host memory that is cached if there is any. */
struct host_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *data;
};

/* It is a transfer source and destination, for all of the device's queues. */
VkResult host_buffer_create(struct device *device, VkDeviceSize size, struct host_buffer *buffer);
void host_buffer_destroy(struct device *device, struct host_buffer *buffer);

/* For use of a queue other than the one that a back end was called with. It never waits. */
static inline bool queue_try_borrow(struct queue *queue)
{
    return pthread_mutex_trylock(&queue->lock) == 0;
}

static inline void queue_give_back(struct queue *queue)
{
    pthread_mutex_unlock(&queue->lock);
}
