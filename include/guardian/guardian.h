/* SPDX-License-Identifier: MIT */
/* The layer's side of the guardian: a second process that stands by during one thread trace. If the
 * program dies, it stops the trace, gives back the clocks and the VMID, and writes the file.
 * docs/tracing-internals.md explains how.
 *
 * All functions but guardian_start() take NULL, and then do nothing. None of them waits for the
 * other process, so its death harms nobody. */
#pragma once

#include <sys/types.h>

#include "context/writer.h"
#include "result/outcome.h"
#include "tracer/gpu_trace.h"
#include "winsys/job.h"

struct guardian;

/* All of it is copied. */
struct guardian_request {
    const struct gpu_trace *trace; /* initialised, and not yet started */
    struct winsys_clocks clocks;
    struct capture_extent extent;
    const char *program, *folder;
    const char *log_file; /* or NULL */
};

/* Returns NULL if the trace must do without one, with the reason in `error`. */
struct guardian *guardian_start(const struct guardian_request *request, struct error *error);

/* Zeroed memory of SHADER_JOURNAL_BYTES that the guardian sees, until it is dismissed. */
void *guardian_shader_journal(struct guardian *guardian);

/* Moves the writer's records to the context file that the guardian would write. Those that do not
 * fit are dropped. Any thread may call it. */
void guardian_add_context(struct guardian *guardian, struct context_writer *records);

/* One thread at a time may call these two. */

/* A ring whose jobs must end before the trace is stopped. Repeats are harmless. */
void guardian_add_ring(struct guardian *guardian, const struct winsys_ring *ring);
/* The stop has gone to the kernel behind all the work that was asked for. */
void guardian_note_whole(struct guardian *guardian);

/* One thread at a time may call these three. They feed RGP's view of the queues. */

/* `clock_sample` may be NULL. */
void guardian_set_queues(struct guardian *guardian, const struct rgp_queue *queues, size_t count,
                         const struct rgp_clock_sample *clock_sample);
/* Returns the event's number. */
uint32_t guardian_add_event(struct guardian *guardian, const struct rgp_queue_event *event);
/* The GPU will write the event's struct timestamps at `offset` in `block`. */
void guardian_time_event(struct guardian *guardian, uint32_t number, uint32_t command_buffer_id,
                         const struct winsys_buffer *block, size_t offset);

/* Call it before the layer gives back the clocks and the VMID. The guardian then only saves. */
void guardian_leave_gpu(struct guardian *guardian);

/* Call it before the trace's buffers are freed. The guardian will then do nothing. */
void guardian_stand_down(struct guardian *guardian);

/* Calls guardian_stand_down(), ends its process, and frees the shared memory. Call it before
 * gpu_trace_finish(). */
void guardian_dismiss(struct guardian *guardian);
