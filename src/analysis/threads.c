/* SPDX-License-Identifier: MIT */
/* Runs the engines side by side, while the calling thread shows how far they are. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine.h"
#include "util/clock.h"

#define PROGRESS_INTERVAL_NS (200 * NS_PER_MS)

struct engine_pool {
    struct engine *engines;
    size_t count;
    atomic_size_t next;
    int progress_width; /* of the line on the terminal */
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
    pool->progress_width = fprintf(stderr, "\rsqtt-capture: decoding %.0f MiB: %3.0f%%",
                                   total / (1 << 20), total > 0 ? 100 * read / total : 0);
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

    bool on_terminal = isatty(STDERR_FILENO);
    for (size_t i = 0; i < started; i++) {
        if (on_terminal)
            join_showing_progress(&pool, threads[i]);
        else
            pthread_join(threads[i], NULL);
    }
    if (pool.progress_width > 0)
        fprintf(stderr, "\r%*s\r", pool.progress_width, "");

    for (size_t i = 0; i < count; i++)
        if (engines[i].result < 0)
            return error_set(error, engines[i].result, "out of memory");
    return 0;
}
