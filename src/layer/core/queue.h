/* SPDX-License-Identifier: MIT */
/* A queue of the program's, and the rules by which a back end may submit to it.
 *
 * Vulkan lets only one thread at a time use a queue, unless that is internally synchronized. The
 * program keeps its own calls apart; the layer must keep its additions apart from those. It does so
 * without holding a lock while the program's call waits in the driver: such a call is counted. */
#pragma once

#include "label_stack.h"
#include "object_name.h"
#include "util/bounded_lock.h"
#include "vulkan.h"

/* VK_KHR_internally_synchronized_queues */
#define QUEUE_CREATE_INTERNALLY_SYNCHRONIZED 0x4u

struct device;

struct queue {
    struct device *device;
    VkQueue handle;
    uint32_t family;
    uint32_t index; /* unique in its family: the plain queues, and then those created with flags */
    VkQueueFlags flags;
    bool is_internally_synchronized;
    struct object_name name;

    /* Guards the labels, and is held by whoever submits for a back end. The device's lock may be
     * taken under it, and another queue's may be tried. */
    struct bounded_lock lock;
    atomic_uint calls_in_driver;       /* the program's */
    struct label_stack labels;         /* queue labels */
    struct label_stack command_labels; /* that earlier submissions' command buffers left open */

    /* Captured submits that have returned, and how many of them a wait for idle has covered. */
    atomic_uint captured_submits, awaited_submits;
};

/* Fills device->queues. False when out of memory. */
bool queues_create(struct device *device, const VkDeviceCreateInfo *info);
void queues_destroy(struct device *device);

/* Locks it for a call of the program's. On false, pass the call straight down. */
bool queue_lock(struct queue *queue);

static inline void queue_unlock(struct queue *queue)
{
    bounded_lock_release(&queue->lock);
}

/* These count a call of the program's that is passed down unchanged, and may wait in the driver.
 * Before it call queue_enter_driver() or, with the lock held, queue_unlock_for_driver(). After it
 * call queue_back_from_driver(). */
void queue_enter_driver(struct queue *queue);

static inline void queue_unlock_for_driver(struct queue *queue)
{
    queue->calls_in_driver++;
    queue_unlock(queue);
}

static inline void queue_back_from_driver(struct queue *queue)
{
    queue->calls_in_driver--;
}

/* Whether the program has seen the queue idle since its last captured submit. */
static inline bool queue_was_awaited(const struct queue *queue)
{
    return queue->awaited_submits == queue->captured_submits;
}

/* For use of a queue other than the one that a back end was called with. It never waits, and fails
 * while the program is using the queue. */
bool queue_try_borrow(struct queue *queue);

static inline void queue_give_back(struct queue *queue)
{
    queue_unlock(queue);
}
