/* SPDX-License-Identifier: MIT */
/* Puts a device's frames into its CPU log, and remembers where the latest ones begin there. */
#pragma once

#include "context/cpu_log.h"
#include "trigger/triggers.h"

/* Zero-initialise it. */
struct frame_log {
    uint64_t start_ns; /* of the frame under way; 0 if the log was off then */
    /* By frame, modulo the length: a slow frame, those before it, and the one under way. */
    uint64_t positions[HITCH_FRAMES_BEFORE + 2];
};

void frame_log_end(struct frame_log *frames, struct cpu_log *log, uint64_t frame, bool is_slow,
                   uint64_t now_ns);
/* Once it is settled whether the log is on for the next frame. */
void frame_log_begin(struct frame_log *frames, const struct cpu_log *log, uint64_t now_ns);
/* Of a recent frame's first entry. */
uint64_t frame_log_position(const struct frame_log *frames, uint64_t frame);
