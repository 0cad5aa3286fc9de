/* SPDX-License-Identifier: MIT */
/* A cue is a command buffer of ours that holds one anchor. RADV may submit a queue's work later,
 * from a thread, so only a cue's job tells the sequencer that all before it has been submitted. */
#pragma once

#include "rewrite/script.h"
#include "state.h"

/* Cues' anchors have the values from 1 to this. */
#define CUE_MAX_VALUE SCRIPT_PLACE_MASK

/* The device's cues that the driver may still be using. NULL when out of memory. */
struct cues *cues_create(struct sqtt_device *sqtt);
/* Waits for them. */
void cues_destroy(struct cues *cues);

/* Anchors would corrupt a copy or video stream. */
static inline bool queue_takes_cues(const struct queue *queue)
{
    return queue->flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
}

/* The caller holds the queue's lock. */
VkResult cues_send(struct cues *cues, struct queue *queue, uint32_t value);

/* Frees the cues that have run, and tells whether one with this value is left. Any thread. */
bool cues_reap(struct cues *cues, uint32_t value);
