/* SPDX-License-Identifier: MIT */
/* The end of the process: closes the sessions that are still open, and tells the user of triggers
 * that took no capture. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "trigger/triggers.h"

/* Embedded in a session. */
struct ending {
    /* Called by the exit handler and by ending_run(), in any order or at once. Gives the final
     * state of the triggers, or NULL if a thread is stuck in the session. */
    const struct triggers *(*close)(struct ending *ending, bool at_exit);
    pid_t pid;
    struct ending *prev, *next;
};

void ending_register(struct ending *ending);
/* Closes it now. False if it may still be in use, and so must not be freed. */
bool ending_run(struct ending *ending);
/* A capture or the recorder is about to use the worker thread. */
void ending_note_start(void);
/* A capture has been triggered. */
void ending_note_capture(void);
