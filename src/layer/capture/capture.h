/* SPDX-License-Identifier: MIT */
/* One capture and its file, as a back end sees it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "context/cpu_records.h"
#include "context/writer.h"
#include "pipeline_records.h"
#include "result/overflow.h"
#include "result/wording.h"
#include "util/message.h"
#include "util/output.h"

struct device;

struct capture {
    struct device *device;
    void *backend_data;
    bool by_frame;              /* else by submit */
    uint64_t first;             /* its first frame or submit */
    uint64_t buffer_size_bytes; /* for each shader engine */
    uint64_t expected_ns;       /* a guess at its length */
    uint64_t named_after;       /* `first`, or the slow frame that it was taken for */
    bool is_recorder; /* it has no files of its own; see excerpt_start in core/backend.h */

    /* The back end's, from capture_open_output() to capture_finish(). */
    struct output output, context_output;
    struct context_writer context; /* keeps its records until the outputs are open */
    struct pipeline_records pipelines;
    /* The session sets its start and end. A back end that streams may write it as it goes. */
    struct cpu_records cpu;
    bool files_are_closed;
    bool lacks_work; /* a semaphore has kept work that was asked for out of it */
    enum capture_outcome outcome;
    struct error error;
    struct overflow overflow; /* with CAPTURE_OVERFLOWED */
    /* For the result message; see capture_note(). */
    struct result_notes notes;
};

/* Whether later work is like it, so that it can be captured again. Frame 0 holds the program's
 * start-up, and one submit need not resemble the next. */
static inline bool capture_work_recurs(const struct capture *capture)
{
    return capture->by_frame && capture->first != 0;
}

/* All of these belong on the worker thread. Those that can fail return 0, or -errno with `error`
 * filled and `outcome` set to CAPTURE_FAILED. */

/* Opens `output` and its context file under temporary names. */
int capture_open_output(struct capture *capture);
/* Gives the file its real name now, for a back end that streams; capture_finish() does otherwise.
 */
int capture_publish(struct capture *capture);
/* Writes out `context`, for a back end that streams; capture_finish() does otherwise. */
int capture_flush_context(struct capture *capture);
/* After the stop: whether the program ended before the last frame or submit asked for. */
bool capture_ended_early(struct capture *capture);
/* Describes a failed write to `output.file`. */
int capture_write_failed(struct capture *capture, int code);
/* Adds a clause to the result message, such as "412 events" or "3 draws unattributed (...)". */
void capture_note(struct capture *capture, const char *format, ...) PRINTF_LIKE(2, 3);
/* Ends the context file, and gives both files their names, or removes them after a failure.
 * capture_finish() does it otherwise. */
void capture_close_files(struct capture *capture);
/* Closes and names the file, tells the user, triggers a retry if one is due, and frees `capture`.
 * Call it once, after capture_stop and with all resources given back. */
void capture_finish(struct capture *capture);
