/* SPDX-License-Identifier: MIT */
#include "ending.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#include "capture/process.h"
#include "capture/requests.h"
#include "run_summary.h"
#include "util/clock.h"

/* Held while a session closes, so that exit waits for a file that is being written. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ending *open_sessions;
static struct run_summary summary; /* of the closed ones */
static _Atomic pid_t owner;
static atomic_bool has_captured;

void ending_hold_signals(sigset_t *previous)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGQUIT);
    pthread_sigmask(SIG_BLOCK, &signals, previous);
}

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
    if (triggers)
        run_summary_add(&summary, triggers);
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
    summary.has_unserved_trigger |= requests_give_up();
    run_summary_tell(&summary, process_settings(), has_captured,
                     monotonic_ns() - process_start_ns());
    summary = (struct run_summary){0};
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
     * device was created, and that may take down what the worker thread needs. */
    if (!atomic_exchange(&has_captured, true))
        atexit(at_exit);
}
