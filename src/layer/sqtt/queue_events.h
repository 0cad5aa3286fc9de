/* SPDX-License-Identifier: MIT */
/* A capture's submits, semaphores and presents, for RGP's view of the queues. The Vulkan calls give
 * the events and their CPU times; the copies of the command streams write the GPU times. Any thread
 * may call these. */
#pragma once

#include "guardian/guardian.h"
#include "rgp/writer.h"
#include "state.h"

struct queue_events;

/* Samples both clocks, so call it as the trace starts. NULL when out of memory. */
struct queue_events *queue_events_create(struct sqtt_device *sqtt, struct guardian *guardian);

/* Takes NULL too. Every job that writes a timestamp has run. It calls no Vulkan. */
void queue_events_destroy(struct queue_events *events);

/* Before the call is passed down. */
void queue_events_submit(struct queue_events *events, const struct submission *submission);
void queue_events_present(struct queue_events *events, const struct queue *queue,
                          const VkPresentInfoKHR *info);

/* A primary command buffer has reached `ring`; `recording` is NULL for a stretch of unprobed work.
 * Returns where the GPU shall write its clock before and after it, as two 64-bit values, or 0. */
uint64_t queue_events_commands(struct queue_events *events, const struct winsys_ring *ring,
                               const struct recording *recording, uint32_t command_buffer_id);

/* Once, after the last job has run. `timeline` points into `events`. */
void queue_events_finish(struct queue_events *events, struct capture *capture,
                         struct rgp_timeline *timeline);
