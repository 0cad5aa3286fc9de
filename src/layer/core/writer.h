/* SPDX-License-Identifier: MIT */
/* A device's thread for all that the program should not wait for. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Embedded in the poster's own structure; `run` may free it. */
struct writer_job {
    void (*run)(struct writer_job *job);
    struct writer_job *prev, *next;
};

struct writer {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct writer_job *jobs;
    pthread_t thread;
    bool started, stopping;
};

void writer_init(struct writer *writer);
/* Starts the thread unless it runs. Returns 0 or -errno. */
int writer_start(struct writer *writer);
/* Jobs run in order. They never take a device's or a queue's lock. Any thread, jobs included. */
void writer_post(struct writer *writer, struct writer_job *job);
/* Returns when every job has run and the thread has ended. */
void writer_stop(struct writer *writer);
