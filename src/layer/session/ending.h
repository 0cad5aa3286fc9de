/* SPDX-License-Identifier: MIT */
/* The end of the process: closes the sessions that are still open, and tells the user of triggers
 * that took no capture. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "trigger/triggers.h"

/* Embedded in a session. */
struct ending {
    /* Called once, from the exit handler or from ending_run(). Gives the final state of the
     * triggers, or NULL if the session could not be closed. */
    const struct triggers *(*close)(struct ending *ending, bool at_exit);
    pid_t pid;
    struct ending *prev, *next;
};

void ending_register(struct ending *ending);
/* Closes it now, unless the exit handler has. */
void ending_run(struct ending *ending);
/* A capture has been triggered. */
void ending_note_capture(void);

/* Programs call exit() from the handlers of Ctrl-C and its like. This blocks those signals, so that
 * the exit does not find a capture half changed. Gives the mask to restore. */
void ending_hold_signals(sigset_t *previous);

/* At exit, a lock may be held for good: by a thread that is stuck, or by this one. False if it
 * could not be had in a few seconds, or at once if an error-checking one is this thread's. */
bool lock_at_exit(pthread_mutex_t *lock);
