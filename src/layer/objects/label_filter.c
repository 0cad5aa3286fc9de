/* SPDX-License-Identifier: MIT */
#include "label_filter.h"

#include <string.h>

/* The size of the whole labels with which both the shared and the open ones begin. */
static size_t common_size(const struct label_filter *filter, const struct label_change *labels)
{
    if (filter->shared_size == 0 ||
        (filter->shared_size <= labels->begun.count &&
         memcmp(filter->shared, labels->begun.items, filter->shared_size) == 0))
        return filter->shared_size;

    size_t size = 0;
    for (size_t i = 0; i < labels->begun.count && filter->shared[i] == labels->begun.items[i];
         i++) {
        if (filter->shared[i] == '\0')
            size = i + 1;
    }
    return size;
}

void label_filter_note_work(struct label_filter *filter, const struct label_change *labels)
{
    if (filter->is_active && labels->ended == filter->shared_ended) {
        filter->shared_size = common_size(filter, labels);
        return;
    }
    filter->is_active = labels->begun.count <= sizeof(filter->shared);
    filter->shared_ended = labels->ended;
    filter->shared_size = filter->is_active ? labels->begun.count : 0;
    if (filter->shared_size > 0)
        memcpy(filter->shared, labels->begun.items, filter->shared_size);
}

void label_filter_flush(struct label_filter *filter, const struct label_change *labels,
                        struct recording *recording)
{
    while (recording && filter->skipped_size > 0) {
        const char *text = labels->begun.items + labels->begun.count - filter->skipped_size;
        struct command *command = recording_append(recording, COMMAND_BeginDebugUtilsLabelEXT);
        if (command)
            recording_set_label(recording, command, text);
        filter->skipped_size -= strlen(text) + 1;
    }
    filter->skipped_size = 0;
}
