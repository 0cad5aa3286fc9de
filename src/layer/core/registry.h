/* SPDX-License-Identifier: MIT */
/* Finds the layer's state from a dispatchable handle. The loader puts its table's address in the
 * first word of each, the same for an instance and its physical devices, and for a device and its
 * queues and command buffers. */
#pragma once

#include "device.h"

struct registry {
    struct handle_map command_buffers; /* by handle; only of devices with a back end */
    struct handle_map instances, devices;
};

extern struct registry registry __attribute__((visibility("hidden")));

/* Once. False when out of memory. */
bool registry_init(void);

static inline uint64_t dispatch_key(const void *dispatchable)
{
    return DISPATCHABLE_KEY(*(void *const *)dispatchable);
}

static inline struct instance *instance_of(const void *dispatchable)
{
    return handle_map_get(&registry.instances, dispatch_key(dispatchable));
}

static inline struct device *device_of(const void *dispatchable)
{
    return handle_map_find(&registry.devices, dispatch_key(dispatchable));
}

/* NULL on a passive device. */
struct queue *device_find_queue(const struct device *device, VkQueue handle);
