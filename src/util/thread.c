/* SPDX-License-Identifier: MIT */
#include "util/thread.h"

#include <signal.h>
#include <stdatomic.h>

#include "util/clock.h"
#include "util/macros.h"

#define HANDLER_LOOK_INTERVAL_NS (100 * NS_PER_MS)

static const int exit_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int result = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (result == 0)
        pthread_setname_np(*thread, name);
    return -result;
}

void thread_hold_exit_signals(sigset_t *previous)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(exit_signals); i++)
        sigaddset(&signals, exit_signals[i]);
    pthread_sigmask(SIG_BLOCK, &signals, previous);
}

static bool has_handler(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

bool thread_exit_signals_have_handler(void)
{
    static atomic_bool any_has_handler;
    static _Atomic uint64_t next_look_ns;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (now_ns >= next_look_ns) {
        bool found = false;
        for (size_t i = 0; !found && i < ARRAY_LENGTH(exit_signals); i++)
            found = has_handler(exit_signals[i]);
        any_has_handler = found;
        next_look_ns = now_ns + HANDLER_LOOK_INTERVAL_NS;
    }
    return any_has_handler;
}
