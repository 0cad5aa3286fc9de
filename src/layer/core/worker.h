/* SPDX-License-Identifier: MIT */
/* A device's thread for all that the program should not wait for. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

/* Embedded in the poster's own structure; `run` may free it. */
struct worker_task {
    void (*run)(struct worker_task *task);
    struct worker_task *prev, *next;
};

/* Aligned, because the thread writes it for each task, while hooks read what lies beside it. */
struct worker {
    _Alignas(CACHE_LINE_BYTES) pthread_mutex_t lock; /* guards `tasks`; no lock is taken under it */
    struct worker_task *tasks;
    sem_t wakeups, pause_ends;
    pthread_t thread;
    clockid_t cpu_clock;
    atomic_bool joinable, running, stopping;
};

void worker_init(struct worker *worker);
/* Starts the thread unless it runs. Returns 0 or -errno. */
int worker_start(struct worker *worker);
/* Tasks run in order. They never take a device's lock, and only try a queue's. Any thread, tasks
 * included. */
void worker_post(struct worker *worker, struct worker_task *task);
/* For a task: whether others wait behind it. */
bool worker_has_tasks(struct worker *worker);
/* For a task: sleeps that long, or until worker_end_pause(). Posting a task does not end it. */
void worker_pause(struct worker *worker, uint64_t pause_ns);
/* Ends the pause that is under way, or else the next. It takes no lock. */
void worker_end_pause(struct worker *worker);
/* For the exit handler, before worker_stop(): that then does not wait for the thread's own end,
 * which frees memory. */
void worker_detach(struct worker *worker);
/* Ends it for good. True when every task has run and the thread has ended. False if the thread has
 * used no CPU for `idle_limit_ns`, or minutes have passed: then nothing that a task uses may be
 * freed. It takes no lock, so the exit handler may call it while another call is under way. */
bool worker_stop(struct worker *worker, uint64_t idle_limit_ns);
/* For a task that waits: whether the device or the process is ending, and waits for the task. */
bool worker_is_stopping(struct worker *worker);
