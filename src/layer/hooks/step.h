/* SPDX-License-Identifier: MIT */
/* One vkCmd* call on its way down: logged, and with the back end's probes on both sides. */
#pragma once

#include "core/backend.h"
#include "objects/command_buffer.h"
#include "objects/hook_slots.h"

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

/* After work for which label_filter_catch_up() was called. */
static inline void step_note_work(struct command_buffer *buffer)
{
    if (buffer->logging->merges_work)
        label_filter_note_merged_work(&buffer->label_filter, &buffer->labels);
}

static inline __attribute__((always_inline)) void step_log(struct step *step,
                                                           struct command_work work)
{
    struct command_buffer *buffer = step->buffer;
    struct recording *recording = buffer->logging;
    step->command = NULL;
    if (!recording || command_buffer_absorb(buffer, step->id, work.count))
        return;

    enum command_kind kind = command_kind_of(step->id);
    if (kind_is_work(kind)) {
        label_filter_catch_up(&buffer->label_filter, &buffer->labels, recording);
        if (recording_join(recording, step->id, work.count)) {
            step_note_work(buffer);
            return;
        }
    } else if (kind >= COMMAND_KIND_PASS_BEGIN && kind <= COMMAND_KIND_EXECUTE) {
        label_filter_end_row(&buffer->label_filter, &buffer->labels, recording);
    }
    step->command = recording_append(recording, step->id);
    if (step->command)
        step->command->work = work;
}

/* Finds the command buffer. The command is not logged yet. */
static inline __attribute__((always_inline)) struct step step_find(VkCommandBuffer handle,
                                                                   enum command_id id)
{
    struct step step = {.buffer = command_buffer_of(handle), .id = id};
    step.device = step.buffer ? step.buffer->device : device_of(handle);
    if (step.buffer)
        step.pass_after = step.buffer->pass;
    return step;
}

static inline __attribute__((always_inline)) struct step step_begin(VkCommandBuffer handle,
                                                                    enum command_id id)
{
    struct step step = step_find(handle, id);
    if (step.buffer)
        step_log(&step, work_of_unknown_size());
    return step;
}

static inline void step_probe(const struct step *step,
                              void (*probe)(struct recording *, struct command *))
{
    struct recording *recording = step->buffer->logging;
    recording->pass = step->buffer->pass;
    if (!recording->failed)
        probe(recording, step->command);
}

static inline void step_before(const struct step *step)
{
    if (step->command)
        step_probe(step, step->device->backend->probe_before);
}

static inline void step_after(const struct step *step)
{
    struct command_buffer *buffer = step->buffer;
    if (buffer)
        buffer->pass = step->pass_after;
    if (!step->command)
        return;
    step_probe(step, step->device->backend->probe_after);
    if (kind_is_work(command_kind_of(step->id)))
        step_note_work(buffer);
}
