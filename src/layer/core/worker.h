/* SPDX-License-Identifier: MIT */
/* A device's thread for all that the program should not wait for. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Embedded in the poster's own structure; `run` may free it. */
struct worker_task {
    void (*run)(struct worker_task *task);
    struct worker_task *prev, *next;
};

struct worker {
    pthread_mutex_t lock; /* guards `tasks` and `stopping`; no lock is taken under it */
    pthread_cond_t changed;
    struct worker_task *tasks;
    pthread_t thread;
    bool started, stopping;
};

void worker_init(struct worker *worker);
/* Starts the thread unless it runs. Returns 0 or -errno. */
int worker_start(struct worker *worker);
/* Tasks run in order. They never take a device's or a queue's lock. Any thread, tasks included. */
void worker_post(struct worker *worker, struct worker_task *task);
/* Returns when every task has run and the thread has ended. */
void worker_stop(struct worker *worker);
/* For a task that waits: whether the device or the process is ending, and waits for the task. */
bool worker_is_stopping(struct worker *worker);
