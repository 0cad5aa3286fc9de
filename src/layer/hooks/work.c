/* SPDX-License-Identifier: MIT */
/* Hooks of the commands that matter only while a command buffer is probed: draws, dispatches,
 * transfers and barriers, which are logged, and the commands that set state, which the twin needs.
 */
#include "hooks.h"
#include "step.h"

/* The full path has a function of its own, so that an unprobed buffer's hook needs no stack. */
#define DEFINE_HOOK(name)                                                                          \
    static VKAPI_ATTR void VKAPI_CALL hook_Cmd##name(PARAMETERS_##name)                            \
    {                                                                                              \
        const struct unprobed *slot = unprobed_slot(commandBuffer);                                \
        if (LIKELY(unprobed_holds(slot, commandBuffer)))                                           \
            slot->vk->Cmd##name(ARGUMENTS_##name(commandBuffer));                                  \
        else                                                                                       \
            full_##name(ARGUMENTS_##name(commandBuffer));                                          \
    }

#define X(name, size)                                                                              \
    static __attribute__((noinline, flatten)) void full_##name(PARAMETERS_##name)                  \
    {                                                                                              \
        struct step step = step_begin(commandBuffer, COMMAND_##name);                              \
        if (step.command)                                                                          \
            step.command->work = size;                                                             \
        step_before(&step);                                                                        \
        CALL_DOWN(step.device, step.buffer, name);                                                 \
        step_after(&step);                                                                         \
        if (step.command && step.buffer->logging->merges_work && command_is_work(step.command))    \
            label_filter_note_work(&step.buffer->label_filter, &step.buffer->labels);              \
    }                                                                                              \
    DEFINE_HOOK(name)
WORK_COMMANDS(X)
#undef X

#define X(name)                                                                                    \
    static __attribute__((noinline)) void full_##name(PARAMETERS_##name)                           \
    {                                                                                              \
        const struct command_buffer *known = command_buffer_of(commandBuffer);                     \
        const struct device *device = known ? known->device : device_of(commandBuffer);            \
        CALL_DOWN(device, known, name);                                                            \
    }                                                                                              \
    DEFINE_HOOK(name)
COPIED_COMMANDS(X)
#undef X

#define WORK_HOOK(name, size) TABLED_HOOK(Cmd##name),
#define COPIED_HOOK(name) TABLED_HOOK(Cmd##name),
const struct hook work_hooks[] = {WORK_COMMANDS(WORK_HOOK) COPIED_COMMANDS(COPIED_HOOK){0}};
