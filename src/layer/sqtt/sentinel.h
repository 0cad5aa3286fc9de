/* SPDX-License-Identifier: MIT */
/* A sentinel is a command buffer of ours that holds one anchor. RADV may submit a queue's work
 * later, from a thread, so only a sentinel's job tells the sequencer that all before it has been
 * submitted. */
#pragma once

#include "rewrite/call_list.h"
#include "state.h"

/* Sentinels' anchors have the values from 1 to this. */
#define SENTINEL_MAX_VALUE ANCHOR_INDEX_MASK

/* The device's sentinels that the driver may still be using. NULL when out of memory. */
struct sentinels *sentinels_create(struct sqtt_device *sqtt);
/* Waits for them, up to a limit. */
void sentinels_destroy(struct sentinels *sentinels);

/* Anchors would corrupt a copy or video stream. */
static inline bool queue_takes_sentinels(const struct queue *queue)
{
    return queue->flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
}

/* The caller holds the queue's lock. */
VkResult sentinels_send(struct sentinels *sentinels, struct queue *queue, uint32_t value);

/* Frees the sentinels that have run, and tells whether one with this value is left. Any thread. */
bool sentinels_reap(struct sentinels *sentinels, uint32_t value);
