/* SPDX-License-Identifier: MIT */
/* Replaces the IBs of a capture's jobs with marked copies. One thread at a time may use it. */
#pragma once

#include "queue_events.h"
#include "rewrite/stream.h"
#include "shader_collector.h"
#include "state.h"

struct rewriter;

/* `driver_version` is from VkPhysicalDeviceProperties. */
enum ray_arguments rewriter_ray_arguments(uint32_t driver_version);

/* Prepares a walker for the device's jobs; stream_finish() undoes it. False when out of memory. */
bool rewriter_stream_init(struct sqtt_device *sqtt, struct stream *stream);

/* It tells `shaders` and `events` what the jobs hold. */
int rewriter_create(struct sqtt_device *sqtt, const struct trace_setup *setup,
                    struct shader_collector *shaders, struct queue_events *events,
                    struct rewriter **created, struct error *error);

/* Takes NULL too. Every job that was rewritten has run. It calls no Vulkan. */
void rewriter_destroy(struct rewriter *rewriter);

/* `ibs` holds the job's own IBs. Those that can be marked are replaced; the rest stay. */
void rewriter_job(struct rewriter *rewriter, const struct winsys_job *job, struct winsys_ib *ibs);

/* After each rewritten job that the kernel accepted. The guardian, if not NULL, learns its passes.
 */
void rewriter_job_sent(struct rewriter *rewriter, const struct winsys_fence *fence,
                       struct guardian *guardian);

/* After one that it refused, whose events then do not count. */
void rewriter_job_refused(struct rewriter *rewriter);

/* Says which events are which passes and draws, and for how long each job was held up. */
void rewriter_write_context(const struct rewriter *rewriter, struct context_writer *context);

/* Of the jobs so far. */
uint64_t rewriter_event_count(const struct rewriter *rewriter);

/* Adds the number of events, and what has no name or no marker, to the result message. The file
 * holds `in_file` of them, which may be TRACE_EVENTS_UNKNOWN. */
void rewriter_report(const struct rewriter *rewriter, struct capture *capture, uint64_t in_file);
