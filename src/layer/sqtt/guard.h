/* SPDX-License-Identifier: MIT */
/* Puts a capture's trace under a guardian. */
#pragma once

#include "guardian/guardian.h"
#include "state.h"

/* Before the trace starts. NULL, after a message, if there can be no guardian. */
struct guardian *guard_capture(struct capture *capture, const struct gpu_trace *trace);
