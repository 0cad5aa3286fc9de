/* SPDX-License-Identifier: MIT */
#include "util/bounded_lock.h"

#include <errno.h>
#include <time.h>

bool bounded_lock_wait(struct bounded_lock *lock)
{
    /* It waits a second at a time, so that stopping the process, or setting the clock, costs at
     * most one second of the limit. */
    int result = ETIMEDOUT;
    for (int second = 0; result == ETIMEDOUT && !lock->is_overdue; second++) {
        if (second == BOUNDED_LOCK_SECONDS) {
            lock->is_overdue = true;
            break;
        }
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        result = pthread_mutex_timedlock(&lock->mutex, &deadline);
    }
    return result == 0;
}
