/* SPDX-License-Identifier: MIT */
/* Words for commands that are newer than the oldest headers, or than any. */
#include <stdio.h>

#include "../layers/future_command.h"
#include "script.h"

#define STRUCTURE_TYPE_PUSH_CONSTANTS_INFO ((VkStructureType)1000545004)

struct push_constants_info {
    VkStructureType type;
    const void *next;
    VkPipelineLayout layout;
    VkShaderStageFlags stages;
    uint32_t offset, size;
    const void *values;
};

typedef void VKAPI_PTR push_function(VkCommandBuffer, const struct push_constants_info *);

static PFN_vkVoidFunction find(const struct runner *runner, const char *name)
{
    PFN_vkVoidFunction function = vkGetDeviceProcAddr(runner->gpu->device, name);
    if (!function)
        die(EXIT_UNSUPPORTED, "the device lacks %s", name);
    return function;
}

static void call_future(struct runner *runner, const struct step *step)
{
    future_command *command = (future_command *)find(runner, step->text);
    const uint64_t high = UINT64_C(1) << 60;
    VkResult result = command(runner->commands, 1, 2.5f, high + 3, "four", 5.5f, high + 6, high + 7,
                              high + 8, high + 9, high + 10, high + 11, high + 12, 13);
    printf("returned %d\n", result);
}

static void push2(struct runner *runner, const struct step *step)
{
    const struct push_constants constants = {.sum = runner->gpu->buffer_address,
                                             .iterations = step_number(runner, step, 0, 1)};
    const struct push_constants_info info = {
        .type = STRUCTURE_TYPE_PUSH_CONSTANTS_INFO,
        .layout = runner->gpu->layout,
        .stages = VK_SHADER_STAGE_ALL,
        .size = sizeof(constants),
        .values = &constants,
    };
    ((push_function *)find(runner, "vkCmdPushConstants2KHR"))(runner->commands, &info);
}

static const struct word future_words[] = {
    {"future", call_future,
     "=NAME: call the fake driver's command of that name, and print its result"},
    {"push2", push2, "[=N]: `push` with vkCmdPushConstants2KHR", "VK_KHR_maintenance6"},
};
REGISTER_WORDS(future_words)
