/* SPDX-License-Identifier: MIT */
#include "registry.h"

struct registry registry;

bool registry_init(void)
{
    /* Roomy, so that a probed draw nearly always finds its command buffer in the first slot. */
    return handle_map_init(&registry.command_buffers, 2048) &&
           handle_map_init(&registry.instances, 16) && handle_map_init(&registry.devices, 16);
}

struct queue *device_find_queue(const struct device *device, VkQueue handle)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (device->queues[i].handle == handle)
            return &device->queues[i];
    }
    return NULL;
}
