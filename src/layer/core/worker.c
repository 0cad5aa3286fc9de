/* SPDX-License-Identifier: MIT */
#include "worker.h"

#include <utlist.h>

#include "util/thread.h"

void worker_init(struct worker *worker)
{
    *worker = (struct worker){0};
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
}

static void *run_jobs(void *argument)
{
    struct worker *worker = argument;
    pthread_mutex_lock(&worker->lock);
    while (worker->tasks || !worker->stopping) {
        struct worker_task *task = worker->tasks;
        if (!task) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        DL_DELETE(worker->tasks, task);
        pthread_mutex_unlock(&worker->lock);
        task->run(task);
        pthread_mutex_lock(&worker->lock);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

int worker_start(struct worker *worker)
{
    if (worker->started)
        return 0;
    int result = thread_start(&worker->thread, "sqtt-writer", run_jobs, worker);
    worker->started = result == 0;
    return result;
}

void worker_post(struct worker *worker, struct worker_task *task)
{
    pthread_mutex_lock(&worker->lock);
    DL_APPEND(worker->tasks, task);
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

void worker_stop(struct worker *worker)
{
    if (!worker->started)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    worker->started = worker->stopping = false;
}

bool worker_is_stopping(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    bool is_stopping = worker->stopping;
    pthread_mutex_unlock(&worker->lock);
    return is_stopping;
}
