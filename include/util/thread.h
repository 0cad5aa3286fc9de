/* SPDX-License-Identifier: MIT */
#pragma once

#include <pthread.h>

/* Starts a thread with every signal blocked, so that it never takes one meant for the program.
 * `name` has at most 15 characters. Returns 0 or -errno. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
