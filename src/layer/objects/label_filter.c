/* SPDX-License-Identifier: MIT */
#include "label_filter.h"

#include <string.h>

void label_filter_log_changes(struct label_filter *filter, const struct label_change *labels,
                              struct recording *recording)
{
    size_t size = filter->shared_stay_open ? 0 : labels->begun.count - filter->logged_size;
    size_t start = recording->text.count;
    if (size > 0)
        recording_add_text(recording, labels->begun.items + filter->logged_size, size);
    struct command *command = recording_append(recording, COMMAND_BeginDebugUtilsLabelEXT);
    if (command)
        command->labels = (struct logged_labels){filter->unlogged_ends, start, size};
    filter->logged_size += size;
    filter->unlogged_ends = 0;
}

/* The size of the whole labels with which both the shared and the open ones begin. */
static size_t common_size(const struct label_filter *filter, const struct label_change *labels)
{
    size_t size = 0;
    while (size < filter->shared_size) {
        size_t next = size + packed_label_size(filter->shared + size);
        if (next > labels->begun.count ||
            memcmp(filter->shared + size, labels->begun.items + size, next - size) != 0)
            break;
        size = next;
    }
    return size;
}

void label_filter_note_merged_work(struct label_filter *filter, const struct label_change *labels)
{
    if (filter->is_merging && labels->ended == filter->shared_ended) {
        filter->shared_size = common_size(filter, labels);
    } else {
        filter->is_merging = labels->begun.count <= sizeof(filter->shared);
        filter->shared_ended = labels->ended;
        filter->shared_size = filter->is_merging ? labels->begun.count : 0;
        if (filter->shared_size > 0)
            memcpy(filter->shared, labels->begun.items, filter->shared_size);
    }
    filter->shared_stay_open = filter->is_merging;
}
