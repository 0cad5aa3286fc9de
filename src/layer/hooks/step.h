/* SPDX-License-Identifier: MIT */
/* One vkCmd* call on its way down: logged, and with the back end's probes on both sides. */
#pragma once

#include "core/backend.h"
#include "objects/command_buffer.h"
#include "objects/unprobed.h"

/* In a hook with PARAMETERS_name: records the command in the program's buffer and in its twin. */
#define CALL_DOWN(device, known_buffer, name)                                                      \
    do {                                                                                           \
        (device)->vk.Cmd##name(ARGUMENTS_##name(commandBuffer));                                   \
        VkCommandBuffer twin = command_buffer_open_twin(known_buffer);                             \
        if (twin)                                                                                  \
            (device)->vk.Cmd##name(ARGUMENTS_##name(twin));                                        \
    } while (0)

struct step {
    struct device *device;
    struct command_buffer *buffer; /* may be NULL */
    enum command_id id;
    struct command *command; /* NULL unless it is logged */
    struct pass_state pass_after;
};

static inline void step_log(struct step *step)
{
    struct recording *recording = step->buffer->logging;
    bool is_logged = recording && !(recording->ignores_barriers &&
                                    command_infos[step->id].kind == COMMAND_KIND_BARRIER);
    step->command = is_logged ? recording_append(recording, step->id) : NULL;
}

static inline __attribute__((always_inline)) struct step step_begin(VkCommandBuffer handle,
                                                                    enum command_id id)
{
    struct step step = {.buffer = command_buffer_of(handle), .id = id};
    step.device = step.buffer ? step.buffer->device : device_of(handle);
    if (step.buffer) {
        step.pass_after = step.buffer->pass;
        step_log(&step);
    }
    return step;
}

static inline void step_probe(const struct step *step,
                              void (*probe)(struct recording *, struct command *))
{
    struct recording *recording = step->buffer->logging;
    recording->pass = step->buffer->pass;
    if (!recording->failed && !(recording->unprobed_kinds & 1u << step->command->kind))
        probe(recording, step->command);
}

static inline void step_before(const struct step *step)
{
    if (step->command)
        step_probe(step, step->device->backend->probe_before);
}

static inline void step_after(const struct step *step)
{
    if (step->buffer)
        step->buffer->pass = step->pass_after;
    if (step->command)
        step_probe(step, step->device->backend->probe_after);
}
