/* SPDX-License-Identifier: MIT */
/* What the command buffers of a submission mean to the triggers and to a back end. */
#pragma once

#include "core/submission.h"
#include "trigger/triggers.h"

struct survey {
    unsigned marks; /* enum label_mark */
    enum submitted_work work;
    /* When the oldest of its one-time command buffers was begun. */
    bool has_one_time_buffer;
    uint64_t begin_tick;
};

typedef ARRAY_OF(struct execution) execution_array;

/* Also lists the submission's executions, which live in `storage`. Without memory it lists none. */
struct survey survey_submission(struct submission *submission, execution_array *storage);

/* For a captured submission: names each command that has kept a buffer from being probed. */
void survey_explain_gaps(const struct submission *submission);
