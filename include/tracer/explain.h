/* SPDX-License-Identifier: MIT */
/* What the user is told about the kernel's answers. */
#pragma once

#include "result/wording.h"
#include "winsys/pstate.h"

/* Gives the cause and its cure. Returns the refusal's code. */
int explain_refusal(const struct winsys_refusal *refusal, struct error *error);

/* Adds a clause if the capture has changed the user's clock setting. */
void explain_user_level(const struct winsys_user_level *level, struct result_notes *notes);

struct gpu_trace;

/* After gpu_trace_read(): says what is missing from the counters, if anything. */
void explain_counters(const struct gpu_trace *trace, struct result_notes *notes);
