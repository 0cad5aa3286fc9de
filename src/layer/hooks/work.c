/* SPDX-License-Identifier: MIT */
/* Hooks of the commands that matter only while a command buffer is probed: draws, dispatches,
 * transfers and barriers, which are logged, and the commands that set state, which the twin needs.
 */
#include "hooks.h"
#include "step.h"

/* Each longer path has a function of its own, so that the shorter ones save no registers. */
#define X(name, size)                                                                              \
    static __attribute__((noinline, flatten)) void full_##name(PARAMETERS_##name)                  \
    {                                                                                              \
        struct step step = step_find(commandBuffer, COMMAND_##name);                               \
        if (step.buffer && step.buffer->logging)                                                   \
            step_log(&step, size);                                                                 \
        step_before(&step);                                                                        \
        CALL_DOWN(step.device, step.buffer, name);                                                 \
        step_after(&step);                                                                         \
    }                                                                                              \
    static __attribute__((noinline, flatten)) void logged_##name(PARAMETERS_##name)                \
    {                                                                                              \
        const struct hook_slot *slot = hook_slot_of(commandBuffer);                                \
        if (hook_slot_holds(slot, commandBuffer) &&                                                \
            command_buffer_absorb(slot->buffer, COMMAND_##name, (size).count))                     \
            slot->vk->Cmd##name(ARGUMENTS_##name(commandBuffer));                                  \
        else                                                                                       \
            full_##name(ARGUMENTS_##name(commandBuffer));                                          \
    }                                                                                              \
    static VKAPI_ATTR void VKAPI_CALL hook_Cmd##name(PARAMETERS_##name)                            \
    {                                                                                              \
        const struct hook_slot *slot = hook_slot_of(commandBuffer);                                \
        if (LIKELY(hook_slot_holds_unprobed(slot, commandBuffer)))                                 \
            slot->vk->Cmd##name(ARGUMENTS_##name(commandBuffer));                                  \
        else                                                                                       \
            logged_##name(ARGUMENTS_##name(commandBuffer));                                        \
    }
WORK_COMMANDS(X)
#undef X

#define X(name)                                                                                    \
    static __attribute__((noinline)) void full_##name(PARAMETERS_##name)                           \
    {                                                                                              \
        const struct command_buffer *known = command_buffer_of(commandBuffer);                     \
        const struct device *device = known ? known->device : device_of(commandBuffer);            \
        CALL_DOWN(device, known, name);                                                            \
    }                                                                                              \
    static VKAPI_ATTR void VKAPI_CALL hook_Cmd##name(PARAMETERS_##name)                            \
    {                                                                                              \
        const struct hook_slot *slot = hook_slot_of(commandBuffer);                                \
        if (LIKELY(hook_slot_holds(slot, commandBuffer)))                                          \
            slot->vk->Cmd##name(ARGUMENTS_##name(commandBuffer));                                  \
        else                                                                                       \
            full_##name(ARGUMENTS_##name(commandBuffer));                                          \
    }
COPIED_COMMANDS(X)
#undef X

#define WORK_HOOK(name, size) TABLED_HOOK(Cmd##name),
#define COPIED_HOOK(name) TABLED_HOOK(Cmd##name),
const struct hook work_hooks[] = {WORK_COMMANDS(WORK_HOOK) COPIED_COMMANDS(COPIED_HOOK){0}};
