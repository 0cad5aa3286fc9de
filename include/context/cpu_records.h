/* SPDX-License-Identifier: MIT */
/* Turns a stretch of a CPU log into a context file's `frame`, `hitch`, `thread` and `calls`
 * records. One thread at a time, except that another may call cpu_records_end(). */
#pragma once

#include "context/cpu_log.h"
#include "context/writer.h"

struct cpu_records {
    const struct cpu_log *log;
    uint64_t next;        /* position in the log */
    _Atomic uint64_t end; /* UINT64_MAX until it is known */
    /* Some calls of the next frame are missing. It gets no record, as it would be misjudged. */
    bool skips_frame;
    uint64_t lost_count;
    /* The names that were last written, by tid modulo the length. */
    struct named_thread {
        uint32_t tid;
        char name[THREAD_NAME_SIZE];
    } threads[64];
};

/* `begins_frame` tells whether a frame begins at `position`. */
void cpu_records_begin(struct cpu_records *records, const struct cpu_log *log, uint64_t position,
                       bool begins_frame);
/* Entries that are added from now on do not belong to the stretch. */
void cpu_records_end(struct cpu_records *records);
/* Writes what is new. After the end, that is all the rest. */
void cpu_records_write(struct cpu_records *records, struct context_writer *context);

/* A `calibration` record for an instant just past. `gpu_ns` is NULL if that is unknown. */
void cpu_records_write_calibration(struct context_writer *context, uint64_t cpu_ns,
                                   const int64_t *gpu_ns);
