/* SPDX-License-Identifier: MIT */
/* Keeps labels that cannot show in the result out of the log of a recording that `defers_labels`.
 *
 * A label command only changes the command buffer's `struct label_change`. The log catches up with
 * that just before a command whose labels matter, so a label with no such command is never logged.
 *
 * Work that the back end merges into one row is named by the labels that all of it shares. While
 * those stay open, further work cannot lengthen the name, so labels that begin are left out. That
 * saves much where every dispatch has labels of its own. Ends are still logged, so that the log
 * never puts work under a label that it lacks.
 *
 * A label that is opened right inside itself counts twice here and once in a path. That can cost a
 * merged row its innermost labels, but never gives it a wrong one. */
#pragma once

#include "core/label_stack.h"
#include "core/recording.h"

#define LABEL_FILTER_SHARED_SIZE 256

/* Sizes are in bytes of the `begun` labels of the buffer's label_change. */
struct label_filter {
    size_t logged_size;   /* the outermost open labels, which the log has */
    size_t unlogged_ends; /* of labels that are still open according to the log */

    bool is_merging;       /* the last logged work is part of a merged row */
    bool shared_stay_open; /* and none of the labels that its row shares has ended since */
    /* Those labels, in the form of a label_change. */
    size_t shared_ended, shared_size;
    char shared[LABEL_FILTER_SHARED_SIZE];
};

/* Call it as a log starts. */
static inline void label_filter_start(struct label_filter *filter,
                                      const struct label_change *labels)
{
    filter->logged_size = 0;
    filter->unlogged_ends = labels->ended;
    filter->is_merging = filter->shared_stay_open = false;
}

/* Ends the innermost of `labels`. It may also be called without a log. */
static inline void label_filter_end_label(struct label_filter *filter, struct label_change *labels)
{
    size_t size = labels->begun.count;
    label_change_end(labels);
    if (size > filter->logged_size)
        return;
    filter->logged_size = labels->begun.count;
    filter->unlogged_ends++;
    filter->shared_stay_open &= size > filter->shared_size;
}

/* Says that the log is up to date, as when a secondary's own log has the latest labels. */
static inline void label_filter_note_logged(struct label_filter *filter,
                                            const struct label_change *labels)
{
    filter->logged_size = labels->begun.count;
    filter->unlogged_ends = 0;
}

void label_filter_log_changes(struct label_filter *filter, const struct label_change *labels,
                              struct recording *recording);

static inline bool label_filter_is_behind(const struct label_filter *filter,
                                          const struct label_change *labels)
{
    return filter->unlogged_ends > 0 ||
           (!filter->shared_stay_open && filter->logged_size < labels->begun.count);
}

/* Call it before logging work. */
static inline void label_filter_catch_up(struct label_filter *filter,
                                         const struct label_change *labels,
                                         struct recording *recording)
{
    if (recording->defers_labels && label_filter_is_behind(filter, labels))
        label_filter_log_changes(filter, labels, recording);
}

/* Call it after logging work that the back end merges with all work since label_filter_end_row().
 */
void label_filter_note_merged_work(struct label_filter *filter, const struct label_change *labels);

/* Call it before logging a command that may end the merged row, and as the log ends. */
static inline void label_filter_end_row(struct label_filter *filter,
                                        const struct label_change *labels,
                                        struct recording *recording)
{
    filter->is_merging = filter->shared_stay_open = false;
    label_filter_catch_up(filter, labels, recording);
}
