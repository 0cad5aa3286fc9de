/* SPDX-License-Identifier: MIT */
#include "ending.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#include "settings/program.h"

/* Held while a session closes, so that exit waits for a file that is being written. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ending *open_sessions;
static struct triggers busiest; /* of the closed ones */
static _Atomic pid_t owner;
static atomic_bool has_captured;

bool lock_at_exit(pthread_mutex_t *mutex)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 5;
    return pthread_mutex_timedlock(mutex, &deadline) == 0;
}

static void close_session(struct ending *ending, bool at_exit)
{
    DL_DELETE(open_sessions, ending);
    ending->prev = NULL;
    const struct triggers *triggers = ending->close(ending, at_exit);
    if (triggers && triggers->submit > busiest.submit)
        busiest = *triggers;
}

static void explain_idle_run(const struct triggers *run)
{
    char advice[256];
    if (run->frame > 0) {
        snprintf(advice, sizeof(advice),
                 "--frame %" PRIu64 " (SQTT_CAPTURE_FRAME), or any up to %" PRIu64
                 ", would have captured one",
                 run->frame / 2, run->frame - 1);
    } else {
        snprintf(advice, sizeof(advice),
                 "--submit all (SQTT_CAPTURE_SUBMIT), or any up to %" PRIu64
                 ", would have captured it, and --frame-label can give it frames",
                 run->submit - 1);
    }
    message("no trigger fired in %s, which made %" PRIu64 " frame%s and %" PRIu64 " submit%s; %s",
            program_name(), run->frame, run->frame == 1 ? "" : "s", run->submit,
            run->submit == 1 ? "" : "s", advice);
}

static void at_exit(void)
{
    pid_t pid = getpid();
    if (owner != pid || !lock_at_exit(&lock))
        return;
    struct ending *ending, *next;
    DL_FOREACH_SAFE (open_sessions, ending, next) {
        if (ending->pid == pid)
            close_session(ending, true);
    }
    if (!atomic_exchange(&has_captured, true) && busiest.submit > 0)
        explain_idle_run(&busiest);
    pthread_mutex_unlock(&lock);
}

void ending_register(struct ending *ending)
{
    ending->pid = getpid();
    pthread_mutex_lock(&lock);
    DL_APPEND(open_sessions, ending);
    pthread_mutex_unlock(&lock);
    if (atomic_exchange(&owner, ending->pid) == 0)
        atexit(at_exit);
}

void ending_run(struct ending *ending)
{
    pthread_mutex_lock(&lock);
    if (ending->prev)
        close_session(ending, false);
    pthread_mutex_unlock(&lock);
}

void ending_note_capture(void)
{
    /* Handlers run in reverse order. This one comes before any that the driver has added since the
     * device was created, and that may take down what the writer thread needs. */
    if (!atomic_exchange(&has_captured, true))
        atexit(at_exit);
}
