/* SPDX-License-Identifier: MIT */
/* A captured submission on its way to the writer thread. */
#pragma once

#include "insertions.h"

struct reading {
    struct writer_job job; /* the owner's, as are the next two */
    struct reading *prev, *next;
    void *owner;

    struct queue *queue;
    struct collection collection;
    struct timed_submission timed;
    size_t size_bytes; /* what it keeps alive, roughly */
    struct label_stack open_labels;
    char queue_name[NAME_MAX_SIZE];
    struct timed_execution executions[];
};

/* Whether readings hold so much memory that further submissions must go unmeasured. */
bool readings_are_backlogged(const struct device *device);

/* Passes the submission down. `*created` is NULL if that failed, or if memory ran out. */
VkResult reading_submit(struct submission *submission, struct reading **created);
/* Notes the labels that its queue's earlier command buffers left open. */
void reading_note_open_labels(struct reading *reading);
/* A reading that only says that the submission was not measured. NULL when out of memory. */
struct reading *reading_create_gap(const struct submission *submission, enum gap gap);

/* The functions below belong on the writer thread, and call no Vulkan at exit. */

bool reading_is_pending(const struct reading *reading);
/* Gives its submission, with no times if it is still pending. */
const struct timed_submission *reading_conclude(struct reading *reading);
void reading_destroy(struct reading *reading);
