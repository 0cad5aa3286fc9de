/* SPDX-License-Identifier: MIT */
/* Which of a trace's events each logged command became. RGP's markers show neither passes nor a
 * draw's size, so the context file gets both from here. */
#pragma once

#include "capture/pass_records.h"
#include "rewrite/copier.h"
#include "util/array.h"

/* RADV has one graphics queue, so one such state follows all passes. */
struct pass_walk {
    size_t followed_calls;
    struct pass_records records;
    struct label_stack labels;
    uint64_t pass_count;
    struct pass_run run; /* `renderpass` is 0 outside a pass; the events are not written yet */
    bool is_suspended;
};

/* Zero-initialise it. One thread at a time. */
struct call_log {
    ARRAY_OF(struct logged_call) calls;
    ARRAY_OF(struct recording *) recordings; /* the references that keep `calls` valid */
    struct pass_walk early_walk;             /* of call_log_write_new_passes() */
    bool ran_out_of_memory;
};

/* This runs while the job is held back from the GPU, so it only takes a note. */
void call_log_add(struct call_log *log, const struct marked_call *marked);
/* For the guardian: writes the `pass` and `pass_run` records of the passes that have ended since
 * the last such call. */
void call_log_write_new_passes(struct call_log *log, struct context_writer *context);
/* Writes all the `pass`, `pass_run` and `draws` records. */
void call_log_write(const struct call_log *log, struct context_writer *context);
void call_log_finish(struct call_log *log);
