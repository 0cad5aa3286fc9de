/* SPDX-License-Identifier: MIT */
/* A mutex with a limit on every wait. Its holder may be blocked in the driver until another thread
 * makes progress, or may be the waiting thread itself, if a signal handler has called exit(). */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define BOUNDED_LOCK_SECONDS 5

struct bounded_lock {
    pthread_mutex_t mutex;  /* checks for errors */
    atomic_bool is_overdue; /* a wait for the present holder has run out */
};

#define BOUNDED_LOCK_INITIALIZER                                                                   \
    {                                                                                              \
        .mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP                                           \
    }

bool bounded_lock_wait(struct bounded_lock *lock);

static inline bool bounded_lock_try(struct bounded_lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0;
}

/* False after BOUNDED_LOCK_SECONDS, and then at once until the holder lets go. Also false at once
 * if this thread is the holder. */
static inline bool bounded_lock_take(struct bounded_lock *lock)
{
    return bounded_lock_try(lock) || bounded_lock_wait(lock);
}

static inline void bounded_lock_release(struct bounded_lock *lock)
{
    atomic_store_explicit(&lock->is_overdue, false, memory_order_relaxed);
    pthread_mutex_unlock(&lock->mutex);
}
