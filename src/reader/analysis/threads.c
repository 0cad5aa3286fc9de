/* SPDX-License-Identifier: MIT */
/* Runs the engines side by side, while the calling thread shows how far they are. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "engine.h"
#include "util/clock.h"
#include "util/progress.h"

#define PROGRESS_INTERVAL_NS (200 * NS_PER_MS)

struct engine_pool {
    struct engine *engines;
    size_t count;
    atomic_size_t next;
    struct progress progress;
};

static void *read_engines(void *argument)
{
    struct engine_pool *pool = argument;
    for (size_t index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        engine_read(&pool->engines[index]);
    return NULL;
}

static void show_progress(struct engine_pool *pool)
{
    double read = 0, total = 0;
    for (size_t i = 0; i < pool->count; i++) {
        read += (double)atomic_load_explicit(&pool->engines[i].bytes_read, memory_order_relaxed);
        total += (double)pool->engines[i].output->size;
    }
    progress_show(&pool->progress, "decoding", read, total);
}

static void join_showing_progress(struct engine_pool *pool, pthread_t thread)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        uint64_t ns = (uint64_t)deadline.tv_nsec + PROGRESS_INTERVAL_NS;
        deadline.tv_sec += (time_t)(ns / NS_PER_SECOND);
        deadline.tv_nsec = (long)(ns % NS_PER_SECOND);
        if (pthread_timedjoin_np(thread, NULL, &deadline) != ETIMEDOUT)
            return;
        show_progress(pool);
    }
}

int engines_read(struct engine *engines, size_t count, struct error *error)
{
    struct engine_pool pool = {.engines = engines, .count = count};
    pthread_t threads[CHIP_MAX_ENGINES];
    size_t started = 0;
    int failure = 0;
    while (started < count && started < ARRAY_LENGTH(threads) && !failure) {
        failure = pthread_create(&threads[started], NULL, read_engines, &pool);
        started += !failure;
    }
    if (failure && started == 0)
        return error_set(error, -failure, "cannot start a thread: %s", strerror(failure));

    for (size_t i = 0; i < started; i++)
        join_showing_progress(&pool, threads[i]);
    progress_clear(&pool.progress);

    for (size_t i = 0; i < count; i++)
        if (engines[i].result < 0)
            return error_set(error, engines[i].result, "out of memory");
    return 0;
}
