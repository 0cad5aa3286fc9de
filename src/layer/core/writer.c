/* SPDX-License-Identifier: MIT */
#include "writer.h"

#include <utlist.h>

#include "util/thread.h"

void writer_init(struct writer *writer)
{
    *writer = (struct writer){0};
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);
}

static void *run_jobs(void *argument)
{
    struct writer *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (writer->jobs || !writer->stopping) {
        struct writer_job *job = writer->jobs;
        if (!job) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        DL_DELETE(writer->jobs, job);
        pthread_mutex_unlock(&writer->lock);
        job->run(job);
        pthread_mutex_lock(&writer->lock);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

int writer_start(struct writer *writer)
{
    if (writer->started)
        return 0;
    int result = thread_start(&writer->thread, "sqtt-writer", run_jobs, writer);
    writer->started = result == 0;
    return result;
}

void writer_post(struct writer *writer, struct writer_job *job)
{
    pthread_mutex_lock(&writer->lock);
    DL_APPEND(writer->jobs, job);
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

void writer_stop(struct writer *writer)
{
    if (!writer->started)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    writer->started = writer->stopping = false;
}
