/* SPDX-License-Identifier: MIT */
#include "worker.h"

#include <utlist.h>

#include "util/clock.h"
#include "util/thread.h"

#define STOP_POLL_NS 500000
/* The limit for a task that polls: it uses CPU time, and so never looks stuck. */
#define STOP_LIMIT_NS (300 * NS_PER_SECOND)

void worker_init(struct worker *worker)
{
    *worker = (struct worker){0};
    pthread_mutex_init(&worker->lock, NULL);
    sem_init(&worker->wakeups, 0, 0);
    sem_init(&worker->pause_ends, 0, 0);
}

static struct worker_task *take_task(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    struct worker_task *task = worker->tasks;
    if (task)
        DL_DELETE(worker->tasks, task);
    pthread_mutex_unlock(&worker->lock);
    return task;
}

static void *run_tasks(void *argument)
{
    struct worker *worker = argument;
    for (bool is_last_round = false; !is_last_round;) {
        sem_wait(&worker->wakeups);
        is_last_round = worker->stopping;
        for (struct worker_task *task; (task = take_task(worker));)
            task->run(task);
    }
    worker->running = false;
    return NULL;
}

int worker_start(struct worker *worker)
{
    if (worker->joinable)
        return 0;
    worker->running = true;
    int result = thread_start(&worker->thread, "sqtt-worker", run_tasks, worker);
    if (result == 0)
        pthread_getcpuclockid(worker->thread, &worker->cpu_clock);
    worker->joinable = result == 0;
    if (result < 0)
        worker->running = false;
    return result;
}

void worker_post(struct worker *worker, struct worker_task *task)
{
    pthread_mutex_lock(&worker->lock);
    bool is_first = !worker->tasks; /* once woken, the thread runs until none is left */
    DL_APPEND(worker->tasks, task);
    pthread_mutex_unlock(&worker->lock);
    if (is_first)
        sem_post(&worker->wakeups);
}

bool worker_has_tasks(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    bool has_tasks = worker->tasks != NULL;
    pthread_mutex_unlock(&worker->lock);
    return has_tasks;
}

void worker_pause(struct worker *worker, uint64_t pause_ns)
{
    struct timespec deadline = monotonic_deadline(pause_ns);
    sem_clockwait(&worker->pause_ends, CLOCK_MONOTONIC, &deadline);
}

void worker_end_pause(struct worker *worker)
{
    sem_post(&worker->pause_ends);
}

void worker_detach(struct worker *worker)
{
    if (atomic_exchange(&worker->joinable, false))
        pthread_detach(worker->thread);
}

bool worker_stop(struct worker *worker, uint64_t idle_limit_ns)
{
    worker->stopping = true;
    sem_post(&worker->wakeups);

    /* Time is counted in polls, so that none passes while the whole process is stopped. */
    uint64_t used_ns = 0;
    for (uint64_t total_ns = 0, idle_ns = 0; worker->running; total_ns += STOP_POLL_NS) {
        if (idle_ns >= idle_limit_ns || total_ns >= STOP_LIMIT_NS)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = STOP_POLL_NS}, NULL);
        uint64_t now_used_ns = clock_ns(worker->cpu_clock);
        idle_ns = now_used_ns == used_ns ? idle_ns + STOP_POLL_NS : 0;
        used_ns = now_used_ns;
    }
    if (atomic_exchange(&worker->joinable, false))
        pthread_join(worker->thread, NULL);
    return true;
}

bool worker_is_stopping(struct worker *worker)
{
    return worker->stopping;
}
