/* SPDX-License-Identifier: MIT */
#include "ending.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "capture/process.h"
#include "capture/requests.h"
#include "run_summary.h"
#include "util/bounded_lock.h"
#include "util/clock.h"

/* Guards the list and the summary. Only the exit handler holds it for long, and takes the devices'
 * locks under it: that keeps other threads from freeing the sessions that it is closing. */
static struct bounded_lock lock = BOUNDED_LOCK_INITIALIZER;
static struct ending *open_sessions;
static struct run_summary summary; /* of the closed ones */
static _Atomic pid_t owner;
static atomic_bool has_started, has_captured;

static void remove_session(struct ending *ending, const struct triggers *triggers)
{
    DL_DELETE(open_sessions, ending);
    ending->prev = NULL;
    if (triggers)
        run_summary_add(&summary, triggers);
}

static void at_exit(void)
{
    pid_t pid = getpid();
    if (owner != pid || !bounded_lock_take(&lock))
        return;
    bool all_closed = true;
    struct ending *ending, *next;
    DL_FOREACH_SAFE (open_sessions, ending, next) {
        if (ending->pid == pid) {
            const struct triggers *triggers = ending->close(ending, true);
            all_closed &= triggers != NULL;
            remove_session(ending, triggers);
        }
    }
    /* A thread that is stuck in a session may hold the lock of the requests too. */
    if (all_closed)
        summary.has_unserved_trigger |= requests_give_up();
    run_summary_tell(&summary, process_settings(), has_captured,
                     monotonic_ns() - process_start_ns());
    summary = (struct run_summary){0};
    bounded_lock_release(&lock);
}

void ending_register(struct ending *ending)
{
    ending->pid = getpid();
    if (!bounded_lock_take(&lock))
        return; /* the process is exiting */
    DL_APPEND(open_sessions, ending);
    bounded_lock_release(&lock);
    if (atomic_exchange(&owner, ending->pid) == 0)
        atexit(at_exit);
}

bool ending_run(struct ending *ending)
{
    /* It stays on the list meanwhile, so that an exit waits for its file. */
    const struct triggers *triggers = ending->close(ending, false);
    if (!triggers || !bounded_lock_take(&lock))
        return false;
    if (ending->prev)
        remove_session(ending, triggers);
    bounded_lock_release(&lock);
    return true;
}

void ending_note_capture(void)
{
    has_captured = true;
}

void ending_note_start(void)
{
    /* Handlers run in reverse order. This one comes before any that the driver has added since the
     * device was created, and that may take down what the worker thread needs. */
    if (!atomic_exchange(&has_started, true))
        atexit(at_exit);
}
