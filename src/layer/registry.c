/* SPDX-License-Identifier: MIT */
#include "registry.h"

struct registry registry;

static bool is_ready;

static void create_maps(void)
{
    /* Roomy, so that a draw nearly always finds its command buffer in the first slot. */
    is_ready = handle_map_init(&registry.command_buffers, 4096) &&
               handle_map_init(&registry.instances, 16) && handle_map_init(&registry.devices, 16);
}

bool registry_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_maps);
    return is_ready;
}

struct queue *device_find_queue(const struct device *device, VkQueue handle)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (device->queues[i].handle == handle)
            return &device->queues[i];
    }
    return NULL;
}
