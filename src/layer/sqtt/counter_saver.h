/* SPDX-License-Identifier: MIT */
/* The counters are sampled until the trace stops, also while the GPU has nothing to do, and GFX10
 * cannot pause them. So if the stop is late, idle samples would overwrite those of the work. This
 * thread copies the work's samples out of the ring first. */
#pragma once

#include "sequencer.h"

struct counter_saver {
    struct sequencer *sequencer;
    struct trace_span *span;
    struct gpu_trace *trace;
    pthread_t thread;
    bool is_running;
};

/* The span must be open. Until counter_saver_join(), only the thread may use the trace's samples.
 */
void counter_saver_start(struct counter_saver *saver, struct sequencer *sequencer,
                         struct trace_span *span, struct gpu_trace *trace);

/* The span must be closed. */
void counter_saver_join(struct counter_saver *saver);
