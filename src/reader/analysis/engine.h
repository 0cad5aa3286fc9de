/* SPDX-License-Identifier: MIT */
/* Reads one shader engine's stream. Engines share nothing, so each can have a thread. */
#pragma once

#include <stdatomic.h>

#include "occupancy.h"
#include "pipe.h"
#include "reader/marker_log.h"

/* Zero-initialise it, and fill the first two members. */
struct engine {
    struct analysis_engine *output; /* gives the stream, and takes the figures */
    bool drops_pages; /* the stream is a mapped file, whose pages may go once they are read */

    atomic_size_t bytes_read;
    int result; /* 0 or -ENOMEM */
    enum sqtt_record_kind ending;
    size_t end_offset, first_loss_offset;
    uint64_t unfinished_waves, unstarted_waves;

    struct marker_log log;
    struct pipe pipes[SQTT_PIPE_COUNT];
    struct analysis_work unattributed;
    struct occupancy occupancy;
    uint64_t time_offset; /* from its own time to that of the analysis */
};

void engine_read(struct engine *engine);
void engine_finish(struct engine *engine);

/* Reads all, showing progress on a terminal. Returns 0 or -errno. */
int engines_read(struct engine *engines, size_t count, struct error *error);
