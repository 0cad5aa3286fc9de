/* SPDX-License-Identifier: MIT */
/* What a process's devices did, to tell the user why a trigger took no capture. */
#pragma once

#include "trigger/triggers.h"

/* Zero-initialise it. The numbers are the highest of any device. */
struct run_summary {
    uint64_t frames, frames_begun, submits, longest_frame_ns;
    bool has_unserved_trigger;
};

/* Adds a device that has ended. */
void run_summary_add(struct run_summary *summary, const struct triggers *triggers);

/* Gives the messages that are due, if any. */
void run_summary_tell(const struct run_summary *summary, const struct settings *settings,
                      bool has_captured, uint64_t duration_ns);
