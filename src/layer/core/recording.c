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
    held_pipelines_unref(recording->pipelines);
    for (size_t i = 0; recording->has_secondaries && i < recording->commands.count; i++) {
        if (recording->commands.items[i].kind == COMMAND_KIND_EXECUTE)
            recording_unref(recording->commands.items[i].secondary);
    }
    for (size_t i = 0; i < recording->passes.count; i++)
        free(recording->passes.items[i]);
    free(recording->passes.items);
    free(recording->commands.items);
    free(recording->text.items);
    free(recording);
}

void recording_hold_pipeline(struct recording *recording, struct pipeline *pipeline)
{
    if (pipeline && !held_pipelines_add(recording->pipelines, pipeline))
        recording->failed = true;
}

void recording_set_pass(struct recording *recording, struct command *command,
                        struct pass_description *description)
{
    if (description && ARRAY_APPEND(&recording->passes, description))
        command->pass.description = description;
    else
        free(description);
}

bool recording_add_text(struct recording *recording, const char *bytes, size_t size)
{
    size_t start = recording->text.count;
    if (!ARRAY_RESERVE(&recording->text, start + size)) {
        recording->failed = true;
        return false;
    }
    recording->text.count += size;
    __builtin_prefetch(recording->text.items + start + RECORDING_PREFETCH_BYTES, 1);
    memcpy(recording->text.items + start, bytes, size);
    return true;
}

void recording_set_label(struct recording *recording, struct command *command, const char *text)
{
    size_t start = recording->text.count, length = name_length(text);
    if (!recording_add_text(recording, text, length + 1))
        return;
    recording->text.items[start + length] = '\0'; /* a long text is cut here */
    command->label = start;
}
