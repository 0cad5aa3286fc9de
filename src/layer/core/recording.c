/* SPDX-License-Identifier: MIT */
#include "recording.h"

#include <stdlib.h>
#include <string.h>

#include "backend.h"

struct recording *recording_create(struct device *device, VkCommandBuffer handle, uint32_t family)
{
    struct recording *recording = malloc(sizeof(*recording));
    if (recording) {
        *recording = (struct recording){
            .references = 1, .device = device, .handle = handle, .family = family};
    }
    return recording;
}

struct recording *recording_ref(struct recording *recording)
{
    atomic_fetch_add_explicit(&recording->references, 1, memory_order_relaxed);
    return recording;
}

void recording_unref(struct recording *recording)
{
    if (!recording || --recording->references > 0)
        return;
    recording->device->backend->recording_release(recording);
    for (size_t i = 0; i < recording->commands.count; i++) {
        const struct command *command = &recording->commands.items[i];
        if (command->kind == COMMAND_KIND_BIND)
            pipeline_unref(command->bind.pipeline);
        else if (command->kind == COMMAND_KIND_EXECUTE)
            recording_unref(command->secondary);
    }
    free(recording->commands.items);
    free(recording->text.items);
    free(recording);
}

void recording_set_label(struct recording *recording, struct command *command, const char *text)
{
    size_t start = recording->text.count, length = name_length(text);
    if (!ARRAY_RESERVE(&recording->text, start + length + 1)) {
        recording->failed = true;
        return;
    }
    memcpy(recording->text.items + start, text, length);
    recording->text.items[start + length] = '\0';
    recording->text.count += length + 1;
    command->label = start;
}
