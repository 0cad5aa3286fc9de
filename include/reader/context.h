/* SPDX-License-Identifier: MIT */
/* What a capture's context file says. A capture is readable without one. */
#pragma once

#include <stdbool.h>

#include "reader/context_cpu.h"
#include "reader/context_passes.h"
#include "reader/context_pipelines.h"
#include "reader/context_timing.h"
#include "util/message.h"

struct context {
    bool is_present;
    char *program, *device;
    uint32_t pid;  /* 0 if unknown */
    char *outcome; /* NULL if the capture never ended, as when its program was killed */
    bool counters_saturated;
    struct context_cpu cpu;
    struct context_passes passes;
    struct context_pipelines pipelines;
    struct context_timing timing;
};

/* Reads the context file beside a capture, if there is one. Returns 0, or -errno with the cause.
 * Always finish the context. */
int context_read(struct context *context, const char *capture_path, struct error *error);
void context_finish(struct context *context);

/* Why the capture ended before all that was asked for: static text, or NULL if it did not. */
const char *context_cut_off(const struct context *context);
