/* SPDX-License-Identifier: MIT */
/* The layer's state for instances and devices. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "added_extensions.h"
#include "chain_edit.h"
#include "context/cpu_log.h"
#include "dispatch.h"
#include "queue.h"
#include "util/handle_map.h"
#include "util/recycler.h"
#include "worker.h"

struct settings;

struct instance {
    VkInstance handle;
    uint32_t api_version; /* the program's */
    bool has_allocator;
    bool has_properties2; /* Vulkan 1.1, or VK_KHR_get_physical_device_properties2 */
    struct instance_dispatch vk;
};

/* The functions whose structures can hold a VkFrameBoundaryEXT. */
#define FRAME_BOUNDARY_FUNCTIONS(X)                                                                \
    X(QueueSubmit) X(QueueSubmit2) X(QueueSubmit2KHR) X(QueueBindSparse) X(QueuePresentKHR)

struct frame_boundary_dispatch {
#define X(name) PFN_vk##name name;
    FRAME_BOUNDARY_FUNCTIONS(X)
#undef X
};

/* What the back end has made possible beyond what the program asked for. */
struct device_additions {
    struct added_extensions extensions;
    bool host_query_reset, calibrated_timestamps;
    bool pipeline_executables; /* their statistics and listings */
    bool pipeline_statistics;  /* queries of that type */
    /* Probes may go in the program's own buffer: they are valid outside a capture too. */
    bool probes_in_place;
    bool rendering_barriers;      /* inside dynamic rendering */
    bool self_dependencies;       /* see self_dependency.h */
    atomic_bool subpass_barriers; /* false once a render pass could not get a self-dependency */
};

struct device {
    struct worker worker;
    struct recycler recycler; /* for what each recording and submission hands to the worker */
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
    /* For every object of the layer's own; see own_allocator.h. NULL if the program has none. */
    const VkAllocationCallbacks *own_allocator;
    /* Where `vk` holds a filter (hooks/frame_boundary.h), the next layer's function; else NULL. */
    struct frame_boundary_dispatch unfiltered;

    const struct settings *settings;
    size_t frame_label_length;     /* of the settings' frame_label; SIZE_MAX without one */
    const struct backend *backend; /* NULL: the layer is passive on this device */
    void *backend_data;
    struct device_additions added;
    struct pipelines *pipelines;
    struct command_pools *command_pools;
    struct targets *targets;
    struct handle_map render_passes;
    atomic_bool has_multiview_passes;
    atomic_bool has_statistics_pools; /* the program has made pipeline statistics queries */
    atomic_bool has_spanning_labels;  /* some command buffer's labels were unbalanced */
    /* A command without a hook, which rules out all twins. */
    _Atomic(const char *) unhooked_command;
    struct session *session;
    struct arming *arming;  /* the session's */
    struct cpu_log cpu_log; /* on while the device is armed */
};

/* What device_prepare may add to the program's vkCreateDevice. */
struct device_request {
    VkDeviceCreateInfo *info; /* a copy of the program's */
    /* List their commands in added_extensions.c. Those that the program enables are dropped. */
    const char *extensions[MAX_ADDED_EXTENSIONS];
    uint32_t extension_count;
    struct chain_edit chain;                /* of features */
    VkPhysicalDeviceFeatures core_features; /* for `info` to point to */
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
