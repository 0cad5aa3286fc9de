/* SPDX-License-Identifier: MIT */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Starts a thread with every signal blocked, so that it never takes one meant for the program.
 * `name` has at most 15 characters. Returns 0 or -errno. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Programs call exit() from the handlers of Ctrl-C and its like. This blocks those signals, so that
 * the exit does not find a capture half changed. Gives the mask to restore. */
void thread_hold_exit_signals(sigset_t *previous);

/* Whether the program has a handler for one of those signals. The answer may be a tenth of a second
 * old, so that a caller on a hot path makes no system call. */
bool thread_exit_signals_have_handler(void);
