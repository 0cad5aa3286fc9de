/* SPDX-License-Identifier: MIT */
/* Keeps labels that cannot show in the result out of a command buffer's log.
 *
 * Work that the back end merges into one row is named by the labels that all of it shares. Labels
 * inside those are skipped, which saves much where every dispatch has labels of its own. One that
 * is still open when something other than work follows is logged then.
 *
 * A label that is opened right inside itself counts twice here and once in a path. That can cost a
 * merged row its innermost labels, but never gives it a wrong one. */
#pragma once

#include "core/label_stack.h"
#include "core/recording.h"

#define LABEL_FILTER_SHARED_SIZE 256

/* Zero-initialise it. Sizes are in bytes of the `begun` texts of the buffer's label_change. */
struct label_filter {
    bool is_active;
    size_t skipped_size; /* the innermost open labels, which the log lacks */
    /* The labels that the merged work shares so far, in the form of a label_change. */
    size_t shared_ended, shared_size;
    char shared[LABEL_FILTER_SHARED_SIZE];
};

/* Whether a label that begins now may go to label_filter_skip_begin(). */
static inline bool label_filter_skips(const struct label_filter *filter,
                                      const struct label_change *labels)
{
    return filter->is_active && labels->ended == filter->shared_ended &&
           labels->begun.count >= filter->shared_size;
}

static inline void label_filter_skip_begin(struct label_filter *filter, struct label_change *labels,
                                           const char *text)
{
    size_t size = labels->begun.count;
    label_change_begin(labels, text);
    filter->skipped_size += labels->begun.count - size;
}

/* Only if `skipped_size` is not 0. */
static inline void label_filter_skip_end(struct label_filter *filter, struct label_change *labels)
{
    size_t size = labels->begun.count;
    label_change_end(labels);
    filter->skipped_size -= size - labels->begun.count;
}

/* Call it for work that is merged with all work since label_filter_stop(). */
void label_filter_note_work(struct label_filter *filter, const struct label_change *labels);
/* Logs the skipped labels that are still open. */
void label_filter_flush(struct label_filter *filter, const struct label_change *labels,
                        struct recording *recording);

/* Call it before logging a command that may end the merged row. */
static inline void label_filter_stop(struct label_filter *filter, const struct label_change *labels,
                                     struct recording *recording)
{
    if (filter->skipped_size > 0)
        label_filter_flush(filter, labels, recording);
    filter->is_active = false;
}
