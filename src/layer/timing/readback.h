/* SPDX-License-Identifier: MIT */
/* A captured submission on its way to the worker thread. */
#pragma once

#include "insertions.h"

struct readback {
    struct worker_task task; /* the owner's, as are the next two */
    struct readback *prev, *next;
    void *owner;

    struct queue *queue;
    struct collection collection;
    struct timed_submission timed;
    size_t size_bytes; /* what it keeps alive, roughly */
    struct label_stack open_labels;
    char queue_name[NAME_MAX_SIZE];
    struct timed_execution executions[];
};

/* Whether readbacks hold so much memory that further submissions must go unmeasured. */
bool readbacks_are_backlogged(const struct device *device);

/* Passes the submission down. `*created` is NULL if that failed, or if memory ran out. */
VkResult readback_submit(struct submission *submission, struct readback **created);
/* Notes the labels that its queue's earlier command buffers left open. */
void readback_note_open_labels(struct readback *readback);
/* A readback that only says that the submission was not measured. NULL when out of memory. */
struct readback *readback_create_gap(const struct submission *submission, enum gap gap);

/* The functions below belong on the worker thread, and call no Vulkan at exit. */

bool readback_is_pending(const struct readback *readback);
/* Gives its submission, with no times if it is still pending. */
const struct timed_submission *readback_conclude(struct readback *readback);
void readback_destroy(struct readback *readback);
