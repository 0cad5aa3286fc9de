/* SPDX-License-Identifier: MIT */
/* Which of a trace's events each logged command became. RGP's markers show neither passes nor a
 * draw's size, so the context file gets both from here. */
#pragma once

#include "context/writer.h"
#include "rewrite/copier.h"
#include "util/array.h"

/* Zero-initialise it. One thread at a time. */
struct call_log {
    ARRAY_OF(struct logged_call) calls;
    ARRAY_OF(struct recording *) recordings; /* the references that keep `calls` valid */
    bool ran_out_of_memory;
};

/* This runs while the job is held back from the GPU, so it only takes a note. */
void call_log_add(struct call_log *log, const struct marked_call *marked);
/* Writes the `pass`, `pass_run` and `draws` records. */
void call_log_write(const struct call_log *log, struct context_writer *context);
void call_log_finish(struct call_log *log);
