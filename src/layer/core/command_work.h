/* SPDX-License-Identifier: MIT */
/* How much work a command asks for, from its parameters. */
#pragma once

#include "vulkan.h"

struct command_work {
    /* Vertices or indices times instances; workgroups or rays; an indirect call's draw count; 0
     * where only the GPU knows; a barrier's images that change layout or queue. Views and the
     * workgroup's size are not multiplied in. */
    uint64_t count;
    /* Draws or dispatches that the call asks of the driver for each view: 0 for an empty call, a
     * multi-draw's drawCount, else 1 (an indirect call is one, whatever it draws). */
    uint32_t draws;
    /* A grid's x, y and z; a direct draw's vertices and instances; a multi-draw's count of draws
     * that are not empty, instances, and first draw's vertices; else zero. */
    uint32_t size[3];
};

static inline struct command_work work_of_unknown_size(void)
{
    return (struct command_work){0};
}

static inline struct command_work work_of_draw(uint32_t vertices, uint32_t instances)
{
    uint64_t count = (uint64_t)vertices * instances;
    return (struct command_work){.count = count, .draws = count > 0, .size = {vertices, instances}};
}

/* Both kinds of entry hold the count of vertices or indices as their second word. */
static inline struct command_work work_of_multi_draw(uint32_t draws, const void *entries,
                                                     uint32_t instances, uint32_t stride)
{
    struct command_work work = {.draws = instances ? draws : 0, .size[1] = instances};
    for (uint32_t i = 0; i < draws; i++) {
        const VkMultiDrawInfoEXT *entry =
            (const void *)((const char *)entries + (size_t)i * stride);
        work.count += (uint64_t)entry->vertexCount * instances;
        work.size[0] += entry->vertexCount > 0;
        if (i == 0)
            work.size[2] = entry->vertexCount;
    }
    return work;
}

static inline struct command_work work_of_grid(uint32_t x, uint32_t y, uint32_t z)
{
    uint64_t count = (uint64_t)x * y * z;
    return (struct command_work){.count = count, .draws = count > 0, .size = {x, y, z}};
}

static inline struct command_work work_of_indirect(uint32_t draws)
{
    return (struct command_work){.count = draws, .draws = draws > 0};
}

static inline struct command_work work_of_indirect2(const void *info)
{
    return work_of_indirect(((const struct draw_indirect_info *)info)->drawCount);
}

static inline struct command_work work_counted_by_gpu(uint32_t limit)
{
    return (struct command_work){.draws = limit > 0};
}

#define IS_TRANSITION(image)                                                                       \
    ((image).oldLayout != (image).newLayout ||                                                     \
     (image).srcQueueFamilyIndex != (image).dstQueueFamilyIndex)

static inline struct command_work work_of_barrier(uint32_t count,
                                                  const VkImageMemoryBarrier *images)
{
    struct command_work work = {0};
    for (uint32_t i = 0; i < count; i++)
        work.count += IS_TRANSITION(images[i]);
    return work;
}

static inline struct command_work work_of_barrier2(uint32_t count,
                                                   const VkDependencyInfo *dependencies)
{
    struct command_work work = {0};
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < dependencies[i].imageMemoryBarrierCount; j++)
            work.count += IS_TRANSITION(dependencies[i].pImageMemoryBarriers[j]);
    }
    return work;
}
