/* SPDX-License-Identifier: MIT */
#include "job.h"

#include "context.h"
#include "kernel.h"
#include "log.h"
#include "options.h"
#include "processor.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <utlist.h>

#define DRAIN_NS UINT64_C(5000000000)

static struct job *jobs; /* Queued or running, oldest first. */
static uint64_t last_serial;
static uint64_t last_cancelled_serial;

uint64_t job_last_serial(void)
{
    return last_serial;
}

uint64_t job_oldest_serial(void)
{
    return jobs ? jobs->serial : last_serial + 1;
}

static const struct job *find_job(uint64_t serial)
{
    const struct job *job = jobs;
    while (job && job->serial < serial)
        job = job->next;
    return job && job->serial == serial ? job : NULL;
}

bool fence_is_signalled(const struct fence *fence)
{
    for (unsigned i = 0; i < fence->count; i++) {
        if (find_job(fence->serials[i]))
            return false;
    }
    return true;
}

/* A context's jobs on one ring end in order, so the latest stands for them all. */
static void fence_add(struct fence *fence, const struct fence *other)
{
    for (unsigned i = 0; i < other->count; i++) {
        const struct job *job = find_job(other->serials[i]);
        if (!job)
            continue;
        unsigned slot = 0;
        for (; slot < fence->count; slot++) {
            const struct job *held = find_job(fence->serials[slot]);
            if (held && held->context == job->context && held->ring == job->ring)
                break;
        }
        if (slot == COUNT_OF(fence->serials))
            abort();
        if (slot == fence->count)
            fence->count++;
        if (fence->serials[slot] < job->serial)
            fence->serials[slot] = job->serial;
    }
}

void fence_merge(struct fence *into, const struct fence *other)
{
    struct fence merged = {0};
    fence_add(&merged, into);
    fence_add(&merged, other);
    *into = merged;
}

struct fence job_find_fence(uint32_t context, unsigned ring, uint64_t sequence)
{
    for (const struct job *job = jobs; job; job = job->next) {
        if (job->context == context && job->ring == ring && job->sequence == sequence)
            return (struct fence){1, {job->serial}};
    }
    return (struct fence){0};
}

static bool is_cancelled(const struct job *job)
{
    const struct context *context = context_find(job->context);
    return job->hangs || job->serial <= last_cancelled_serial ||
           (context && context->first_cancelled[job->ring]);
}

static void retire(struct job *job)
{
    struct context *context = context_find(job->context);
    if (is_cancelled(job)) {
        if (context && !context->first_cancelled[job->ring])
            context->first_cancelled[job->ring] = job->sequence;
    } else if (job->user_fence.handle) {
        memory_write_fence(&job->user_fence, job->sequence);
    }
    DL_DELETE(jobs, job); /* NOLINT(clang-analyzer-core.NullDereference): it is in the list */
    free(job->view.handles);
    free(job);
    kernel_note_use();
    memory_forget_mappings(job_oldest_serial());
    kernel_wake();
}

static void run(struct job *job)
{
    if (job->hangs)
        log_record("reset", "'job':%" PRIu64, job->serial);
    if (job->hangs ? options.soft_recovery : is_cancelled(job))
        return;
    if (job->hangs) {
        last_cancelled_serial = last_serial;
        context_lose_all();
    }
    kernel_unlock();
    if (job->hangs)
        processor_reset();
    else
        processor_run(job);
    kernel_lock();
}

static void *serve_ring(void *argument)
{
    const unsigned ring = (unsigned)(uintptr_t)argument;
    kernel_enter_ring_thread();
    kernel_lock();
    for (;;) {
        struct job *job = jobs;
        while (job && (job->ring != ring || !fence_is_signalled(&job->waits)))
            job = job->next;
        if (kernel_sleep(job ? job->due_ns : UINT64_MAX) || !job)
            continue;
        run(job);
        while (!fence_is_signalled(&job->gang))
            kernel_sleep(UINT64_MAX);
        retire(job);
    }
    return NULL;
}

static void start_ring(unsigned ring)
{
    static bool started[RING_COUNT];
    if (started[ring])
        return;
    started[ring] = true;

    /* The program's signals are not for this thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve_ring, user_pointer(ring)))
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(thread, "vgpu");
    pthread_detach(thread);
}

struct fence job_queue(struct job *job)
{
    struct fence previous = job_find_fence(job->context, job->ring, job->sequence - 1);
    fence_merge(&job->waits, &previous);
    job->view.serial = job->serial = ++last_serial;
    job->due_ns =
        now_ns() + 1000 * (options.latency_us + (job->ring ? options.compute_latency_us : 0));
    DL_APPEND(jobs, job);

    struct fence fence = {1, {job->serial}};
    if (options.execute) {
        start_ring(job->ring);
        kernel_wake();
    } else {
        retire(job);
    }
    return fence;
}

void job_drain(void)
{
    uint64_t deadline_ns = now_ns() + DRAIN_NS;
    while (jobs && kernel_sleep(deadline_ns))
        continue;
}
