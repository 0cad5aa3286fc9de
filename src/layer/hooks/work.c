/* SPDX-License-Identifier: MIT */
/* Hooks of the commands that matter only to a log: draws, dispatches, transfers, barriers. */
#include "hooks.h"
#include "step.h"

static struct command_work none(void)
{
    return (struct command_work){0};
}

static struct command_work draw(uint32_t vertices, uint32_t instances)
{
    uint64_t count = (uint64_t)vertices * instances;
    return (struct command_work){count, count > 0, {vertices, instances}};
}

/* Both kinds of entry hold the count of vertices or indices as their second word. */
static struct command_work multi_draw(uint32_t draws, const void *entries, uint32_t instances,
                                      uint32_t stride)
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

static struct command_work grid(uint32_t x, uint32_t y, uint32_t z)
{
    uint64_t count = (uint64_t)x * y * z;
    return (struct command_work){count, count > 0, {x, y, z}};
}

static struct command_work indirect(uint32_t draws)
{
    return (struct command_work){.count = draws, .draws = draws > 0};
}

static struct command_work gpu_counted(uint32_t limit)
{
    return (struct command_work){.draws = limit > 0};
}

#define IS_TRANSITION(image)                                                                       \
    ((image).oldLayout != (image).newLayout ||                                                     \
     (image).srcQueueFamilyIndex != (image).dstQueueFamilyIndex)

static struct command_work barrier(uint32_t count, const VkImageMemoryBarrier *images)
{
    struct command_work work = {0};
    for (uint32_t i = 0; i < count; i++)
        work.count += IS_TRANSITION(images[i]);
    return work;
}

static struct command_work barrier2(uint32_t count, const VkDependencyInfo *dependencies)
{
    struct command_work work = {0};
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < dependencies[i].imageMemoryBarrierCount; j++)
            work.count += IS_TRANSITION(dependencies[i].pImageMemoryBarriers[j]);
    }
    return work;
}

/* Logging has a function of its own so that the idle hook is a look-up and a jump. */
#define X(name, kind, type, call, event, details, ...)                                             \
    static __attribute__((noinline, flatten)) void log_##name(PARAMETERS(__VA_ARGS__))             \
    {                                                                                              \
        struct step step = step_begin(handle, COMMAND_##name);                                     \
        if (step.command)                                                                          \
            step.command->work = details;                                                          \
        step_before(&step);                                                                        \
        step.device->vk.Cmd##name(ARGUMENTS(__VA_ARGS__));                                         \
        step_after(&step);                                                                         \
    }                                                                                              \
                                                                                                   \
    static VKAPI_ATTR void VKAPI_CALL hook_Cmd##name(PARAMETERS(__VA_ARGS__))                      \
    {                                                                                              \
        const struct command_buffer *buffer = command_buffer_if_idle(handle);                      \
        if (LIKELY(buffer))                                                                        \
            buffer->device->vk.Cmd##name(ARGUMENTS(__VA_ARGS__));                                  \
        else                                                                                       \
            log_##name(ARGUMENTS(__VA_ARGS__));                                                    \
    }
PLAIN_COMMANDS(X)
NEWER_COMMANDS(X)
#undef X

#define X(name, ...) HOOK(Cmd##name),
const struct hook work_hooks[] = {PLAIN_COMMANDS(X) NEWER_COMMANDS(X){0}};
#undef X
