/* SPDX-License-Identifier: MIT */
#include "recording.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "backend.h"

static size_t aligned_size(size_t size)
{
    return (size_t)align_up(size, _Alignof(max_align_t));
}

struct recording *recording_create(struct device *device, VkCommandBuffer handle, uint32_t family,
                                   struct log_size expected)
{
    size_t data_at = aligned_size(sizeof(struct recording));
    size_t text_at = data_at + aligned_size(device->backend->recording_data_size);
    size_t commands_at = text_at + aligned_size(expected.text_bytes);
    /* With room for at least one command, both arrays point inside the block. */
    size_t size_bytes = commands_at + MAX(expected.commands, 1) * sizeof(struct command);
    char *memory = recycler_alloc(&device->recycler, &size_bytes);
    if (!memory)
        return NULL;

    struct recording *recording = (void *)memory;
    *recording = (struct recording){
        .references = 1,
        .device = device,
        .handle = handle,
        .family = family,
        .commands = {.items = (void *)(memory + commands_at),
                     .capacity = (size_bytes - commands_at) / sizeof(struct command)},
        .text = {.items = memory + text_at, .capacity = commands_at - text_at},
        .backend_data = memset(memory + data_at, 0, text_at - data_at),
        .size_bytes = size_bytes,
    };
    return recording;
}

static bool is_in_block(const struct recording *recording, const void *items)
{
    return (uintptr_t)items - (uintptr_t)recording < recording->size_bytes;
}

/* Gives the new address of the items of `commands` or `text`, or NULL when out of memory. */
static void *grow(const struct recording *recording, void *items, size_t *capacity, size_t needed,
                  size_t item_size)
{
    if (!is_in_block(recording, items))
        return array_grow(&items, capacity, needed, item_size) ? items : NULL;
    void *moved = NULL;
    size_t size = *capacity * item_size;
    return array_grow(&moved, capacity, needed, item_size) ? memcpy(moved, items, size) : NULL;
}

bool recording_grow_log(struct recording *recording)
{
    struct command *items =
        grow(recording, recording->commands.items, &recording->commands.capacity,
             recording->commands.count + 1, sizeof(*items));
    if (items)
        recording->commands.items = items;
    return items != NULL;
}

struct recording *recording_ref(struct recording *recording)
{
    atomic_fetch_add_explicit(&recording->references, 1, memory_order_relaxed);
    return recording;
}

void recording_destroy(struct recording *recording)
{
    held_pipelines_unref(recording->pipelines);
    for (size_t i = 0; recording->has_secondaries && i < recording->commands.count; i++) {
        if (recording->commands.items[i].kind == COMMAND_KIND_EXECUTE)
            recording_unref(recording->commands.items[i].secondary);
    }
    if (!is_in_block(recording, recording->commands.items))
        free(recording->commands.items);
    if (!is_in_block(recording, recording->text.items))
        free(recording->text.items);
    recycler_free(&recording->device->recycler, recording, recording->size_bytes);
}

void recording_unref(struct recording *recording)
{
    if (!recording || --recording->references > 0)
        return;
    recording->device->backend->recording_release(recording);
    recording_destroy(recording);
}

void recording_hold_pipeline(struct recording *recording, struct pipeline *pipeline)
{
    if (pipeline && !held_pipelines_add(recording->pipelines, pipeline))
        recording->failed = true;
}

void recording_set_pass(struct recording *recording, struct command *command,
                        struct pass_description *description)
{
    static const char padding[_Alignof(struct pass_description)];
    if (!description)
        return;
    size_t end = recording->text.count, start = (size_t)align_up(end, sizeof(padding));
    command->pass.description = start;
    command->pass.has_description =
        recording_add_text(recording, padding, start - end) &&
        recording_add_text(recording, (const char *)description, description->size_bytes);
    free(description);
}

bool recording_add_text(struct recording *recording, const char *bytes, size_t size)
{
    size_t start = recording->text.count;
    char *text = recording->text.items;
    if (start + size > recording->text.capacity)
        text = grow(recording, text, &recording->text.capacity, start + size, 1);
    if (!text) {
        recording->failed = true;
        return false;
    }
    recording->text.items = text;
    recording->text.count += size;
    __builtin_prefetch(text + start + RECORDING_PREFETCH_BYTES, 1);
    memcpy(text + start, bytes, size);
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
