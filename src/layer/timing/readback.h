/* SPDX-License-Identifier: MIT */
/* A captured submission on its way to the worker thread, which waits for its timestamps. */
#pragma once

#include "insertions.h"

struct readback {
    struct worker_task task; /* the owner's, as are the next two */
    struct readback *prev, *next;
    void *owner;

    struct queue *queue;
    /* At most one of these has the results. */
    struct stamp *host_stamps; /* in the same allocation */
    struct collection collection;
    size_t stamp_count;
    bool has_dispatches;
    uint64_t pending_ns; /* when it was last seen unfinished */

    struct timed_submission timed;
    size_t size_bytes;  /* what it keeps alive, roughly */
    size_t block_bytes; /* its own, from the device's recycler */
    struct label_stack open_labels;
    char *queue_name; /* NULL until it is concluded */
    struct timed_execution executions[];
};

/* Whether so much awaits the GPU or the worker thread that the submission must go unmeasured. */
bool readbacks_are_backlogged(const struct submission *submission);

/* Passes the program's own command buffers down. */
VkResult submit_unmeasured(const struct submission *submission);
/* Passes the submission down. `*created` is NULL if that failed, or if memory ran out. */
VkResult readback_submit(struct submission *submission, struct readback **created);
/* Notes the labels that its queue's earlier command buffers left open. */
void readback_note_open_labels(struct readback *readback);
/* A readback that only says that the submission was not measured. NULL when out of memory. */
struct readback *readback_create_gap(const struct submission *submission, enum gap gap);

/* The functions below belong on the worker thread. None of them waits. */

/* Looks for the results. True once they have all arrived. */
bool readback_poll(struct readback *readback);
/* Gives its submission, which has no times unless `has_finished`. */
const struct timed_submission *readback_conclude(struct readback *readback, bool has_finished);
void readback_destroy(struct readback *readback);
