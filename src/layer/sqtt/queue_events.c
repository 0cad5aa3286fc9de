/* SPDX-License-Identifier: MIT */
#include "queue_events.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/queue_times.h"
#include "util/clock.h"
#include "winsys/buffer.h"

#define CLOCK_SAMPLE_ATTEMPTS 3

struct event {
    struct rgp_queue_event record;
    struct recording *recording; /* held while it is awaited, so that its address stays its own */
    const struct timestamps *measured; /* NULL until its commands reach the kernel */
    uint32_t guardian_number;
};

/* One graphics or compute queue. */
struct queue_log {
    const struct queue *queue;
    ARRAY_OF(struct event) events;
    size_t next; /* the first event whose commands may be still to come */
    size_t held; /* the first that may hold a recording */
    /* The latest call: its thread, and its first event. */
    pthread_t caller;
    size_t call_start;
};

struct queue_events {
    struct sqtt_device *sqtt;
    struct guardian *guardian;
    /* For all below. Recordings are released under it; see recording_unref() for their locks. */
    pthread_mutex_t lock;
    ARRAY_OF(struct queue_log) queue_logs;
    ARRAY_OF(struct winsys_buffer) blocks;
    size_t block_used; /* bytes of the last */
    bool incomplete;
    struct rgp_clock_sample clock_sample;
    bool has_clock_sample;

    ARRAY_OF(struct rgp_queue) queues; /* one for each queue log */
    ARRAY_OF(struct rgp_queue_event) records;
};

static enum pm4_ring ring_kind(const struct queue *queue)
{
    return queue->flags & VK_QUEUE_GRAPHICS_BIT ? PM4_RING_GRAPHICS : PM4_RING_COMPUTE;
}

static bool add_queue_log(struct queue_events *events, const struct queue *queue)
{
    struct rgp_queue *record = ARRAY_PUSH(&events->queues);
    struct queue_log *queue_log = record ? ARRAY_PUSH(&events->queue_logs) : NULL;
    if (!queue_log)
        return false;
    bool graphics = ring_kind(queue) == PM4_RING_GRAPHICS;
    *queue_log = (struct queue_log){.queue = queue};
    *record = (struct rgp_queue){
        .id = (uintptr_t)queue->handle,
        .context = (uintptr_t)queue->device->handle,
        .queue_type = graphics ? RGP_QUEUE_UNIVERSAL : RGP_QUEUE_COMPUTE,
        .engine_type = graphics ? RGP_ENGINE_UNIVERSAL : RGP_ENGINE_COMPUTE,
    };
    return true;
}

/* A sample is off by up to half of any time for which the thread was preempted in it. So the
 * quickest of several is kept. */
static void sample_clocks(struct queue_events *events)
{
    uint64_t quickest_ns = UINT64_MAX;
    for (int i = 0; i < CLOCK_SAMPLE_ATTEMPTS; i++) {
        uint64_t before_ns = monotonic_ns(), ticks;
        int result = winsys_device_timestamp(events->sqtt->winsys, &ticks);
        uint64_t taken_ns = monotonic_ns() - before_ns;
        if (result == 0 && taken_ns < quickest_ns) {
            quickest_ns = taken_ns;
            events->clock_sample.cpu_time = before_ns + taken_ns / 2;
            events->clock_sample.gpu_time = ticks;
            events->has_clock_sample = true;
        }
    }
}

struct queue_events *queue_events_create(struct sqtt_device *sqtt, struct guardian *guardian)
{
    struct queue_events *events = calloc(1, sizeof(*events));
    if (!events)
        return NULL;
    events->sqtt = sqtt;
    events->guardian = guardian;
    pthread_mutex_init(&events->lock, NULL);
    for (uint32_t i = 0; i < sqtt->device->queue_count; i++) {
        const struct queue *queue = &sqtt->device->queues[i];
        if (queue->flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT) &&
            !add_queue_log(events, queue)) {
            queue_events_destroy(events);
            return NULL;
        }
    }

    sample_clocks(events);
    guardian_set_queues(guardian, events->queues.items, events->queues.count,
                        events->has_clock_sample ? &events->clock_sample : NULL);
    return events;
}

/* A long capture must not keep the log of every command buffer that it has seen. */
static void release_recordings(struct queue_log *queue_log, size_t end)
{
    for (; queue_log->held < end; queue_log->held++) {
        recording_unref(queue_log->events.items[queue_log->held].recording);
        queue_log->events.items[queue_log->held].recording = NULL;
    }
}

void queue_events_destroy(struct queue_events *events)
{
    if (!events)
        return;
    for (size_t i = 0; i < events->queue_logs.count; i++) {
        struct queue_log *queue_log = &events->queue_logs.items[i];
        release_recordings(queue_log, queue_log->events.count);
        free(queue_log->events.items);
    }
    for (size_t i = 0; i < events->blocks.count; i++)
        winsys_buffer_destroy(&events->blocks.items[i]);
    free(events->queue_logs.items);
    free(events->blocks.items);
    free(events->queues.items);
    free(events->records.items);
    pthread_mutex_destroy(&events->lock);
    free(events);
}

/* One vkQueueSubmit or vkQueuePresentKHR, while its events are added. */
struct call {
    struct queue_events *events;
    struct queue_log *queue_log;
    uint64_t cpu_time;
};

/* Takes the lock, unless the queue has no log. */
static bool begin_call(struct call *call, struct queue_events *events, const struct queue *queue)
{
    for (size_t i = 0; i < events->queue_logs.count; i++) {
        struct queue_log *queue_log = &events->queue_logs.items[i];
        if (queue_log->queue != queue)
            continue;
        pthread_mutex_lock(&events->lock);
        release_recordings(queue_log, queue_log->next);
        queue_log->caller = pthread_self();
        queue_log->call_start = queue_log->events.count;
        *call = (struct call){.events = events, .queue_log = queue_log, .cpu_time = monotonic_ns()};
        return true;
    }
    return false;
}

static struct event *add_event(const struct call *call, struct rgp_queue_event record)
{
    struct event *event = ARRAY_PUSH(&call->queue_log->events);
    if (!event) {
        call->events->incomplete = true;
        return NULL;
    }
    record.queue = (uint32_t)(call->queue_log - call->events->queue_logs.items);
    record.cpu_time = call->cpu_time;
    *event = (struct event){
        .record = record,
        .guardian_number = guardian_add_event(call->events->guardian, &record),
    };
    return event;
}

static void add_semaphore(const struct call *call, enum rgp_queue_event_type type,
                          VkSemaphore semaphore)
{
    add_event(call, (struct rgp_queue_event){.type = type, .handle = (uint64_t)semaphore});
}

static void add_semaphores(const struct call *call, enum rgp_queue_event_type type,
                           const struct submission *submission, uint32_t batch)
{
    bool waits = type == RGP_QUEUE_WAIT;
    if (submission->submit2) {
        const VkSubmitInfo2 *info = &submission->batches2[batch];
        const VkSemaphoreSubmitInfo *list =
            waits ? info->pWaitSemaphoreInfos : info->pSignalSemaphoreInfos;
        uint32_t count = waits ? info->waitSemaphoreInfoCount : info->signalSemaphoreInfoCount;
        for (uint32_t i = 0; i < count; i++)
            add_semaphore(call, type, list[i].semaphore);
    } else {
        const VkSubmitInfo *info = &submission->batches[batch];
        const VkSemaphore *list = waits ? info->pWaitSemaphores : info->pSignalSemaphores;
        uint32_t count = waits ? info->waitSemaphoreCount : info->signalSemaphoreCount;
        for (uint32_t i = 0; i < count; i++)
            add_semaphore(call, type, list[i]);
    }
}

void queue_events_submit(struct queue_events *events, const struct submission *submission)
{
    struct call call;
    if (!begin_call(&call, events, submission->queue))
        return;
    size_t next = 0;
    for (uint32_t batch = 0; batch < submission->batch_count; batch++) {
        add_semaphores(&call, RGP_QUEUE_WAIT, submission, batch);
        for (uint32_t index = 0;
             next < submission->execution_count && submission->executions[next].batch == batch;
             index++, next++) {
            const struct execution *execution = &submission->executions[next];
            struct event *event = add_event(&call, (struct rgp_queue_event){
                                                       .type = RGP_QUEUE_SUBMIT,
                                                       .frame = submission->frame,
                                                       .index_in_submit = index,
                                                       .handle = (uintptr_t)execution->handle,
                                                   });
            if (!event)
                continue;
            event->recording = execution->recording ? recording_ref(execution->recording) : NULL;
        }
        add_semaphores(&call, RGP_QUEUE_SIGNAL, submission, batch);
    }
    pthread_mutex_unlock(&events->lock);
}

void queue_events_present(struct queue_events *events, const struct queue *queue,
                          const VkPresentInfoKHR *info)
{
    struct call call;
    if (!begin_call(&call, events, queue))
        return;
    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++)
        add_semaphore(&call, RGP_QUEUE_WAIT, info->pWaitSemaphores[i]);
    add_event(&call, (struct rgp_queue_event){.type = RGP_QUEUE_PRESENT});
    pthread_mutex_unlock(&events->lock);
}

/* RADV sends a queue's work to the ring with the queue's index. */
static struct queue_log *find_queue_log(struct queue_events *events, const struct winsys_ring *ring)
{
    enum pm4_ring kind;
    for (size_t i = 0; winsys_ring_is_pm4(ring, &kind) && i < events->queue_logs.count; i++) {
        struct queue_log *queue_log = &events->queue_logs.items[i];
        if (ring_kind(queue_log->queue) == kind && queue_log->queue->index == ring->index)
            return queue_log;
    }
    return NULL;
}

/* Commands arrive in the order of their events, but those without work never do. Unprobed work has
 * no recording to match: it belongs to the next event that has none either, such as a present's
 * blit. */
static struct event *match_event(struct queue_log *queue_log, const struct recording *recording)
{
    /* On the caller's own thread, the driver is submitting the latest call. */
    if (queue_log->next < queue_log->call_start && pthread_equal(queue_log->caller, pthread_self()))
        queue_log->next = queue_log->call_start;

    for (size_t i = queue_log->next; i < queue_log->events.count; i++) {
        struct event *event = &queue_log->events.items[i];
        if (event->record.type == RGP_QUEUE_WAIT || event->record.type == RGP_QUEUE_SIGNAL)
            continue;
        if (event->recording == recording) {
            queue_log->next = i + 1;
            return event;
        }
        if (!recording)
            break;
    }
    return NULL;
}

static uint64_t allocate_timestamps(struct queue_events *events, struct event *event)
{
    if (events->blocks.count == 0 || events->block_used == TIMESTAMP_BLOCK_BYTES) {
        struct winsys_refusal refusal;
        if (!ARRAY_RESERVE(&events->blocks, events->blocks.count + 1) ||
            winsys_buffer_create(events->sqtt->winsys, WINSYS_MEMORY_CACHED, TIMESTAMP_BLOCK_BYTES,
                                 &events->blocks.items[events->blocks.count], &refusal) < 0) {
            events->incomplete = true;
            return 0;
        }
        events->blocks.count++;
        events->block_used = 0;
    }
    const struct winsys_buffer *block = &events->blocks.items[events->blocks.count - 1];
    size_t offset = events->block_used;
    events->block_used += sizeof(struct timestamps);
    event->measured = memset((char *)block->cpu + offset, 0, sizeof(struct timestamps));
    guardian_time_event(events->guardian, event->guardian_number, event->record.command_buffer_id,
                        block, offset);
    return block->address + offset;
}

uint64_t queue_events_commands(struct queue_events *events, const struct winsys_ring *ring,
                               const struct recording *recording, uint32_t command_buffer_id)
{
    uint64_t address = 0;
    pthread_mutex_lock(&events->lock);
    struct queue_log *queue_log = find_queue_log(events, ring);
    struct event *event = queue_log ? match_event(queue_log, recording) : NULL;
    if (event) {
        if (event->record.type == RGP_QUEUE_SUBMIT)
            event->record.command_buffer_id = command_buffer_id;
        address = allocate_timestamps(events, event);
    }
    pthread_mutex_unlock(&events->lock);
    return address;
}

static void add_records(struct queue_events *events, const struct queue_log *queue_log)
{
    struct queue_clock clock = {
        .sample = events->has_clock_sample ? &events->clock_sample : NULL,
        .timestamp_khz = events->sqtt->chip.timestamp_clock_khz,
    };
    for (size_t i = 0; i < queue_log->events.count; i++) {
        const struct event *event = &queue_log->events.items[i];
        struct rgp_queue_event record = event->record;
        if (queue_clock_time_event(&clock, &record, event->measured))
            events->records.items[events->records.count++] = record;
    }
}

/* Merges the sorted runs before and after `middle` by CPU time, through the array's spare half. */
static void merge_records(struct rgp_queue_event *records, size_t middle, size_t count)
{
    struct rgp_queue_event *earlier = memcpy(records + count, records, middle * sizeof(*records));
    for (size_t left = 0, right = middle, to = 0; left < middle; to++) {
        bool from_right = right < count && records[right].cpu_time < earlier[left].cpu_time;
        records[to] = from_right ? records[right++] : earlier[left++];
    }
}

void queue_events_finish(struct queue_events *events, struct capture *capture,
                         struct rgp_timeline *timeline)
{
    pthread_mutex_lock(&events->lock);
    for (size_t i = 0; i < events->queue_logs.count; i++) {
        const struct queue_log *queue_log = &events->queue_logs.items[i];
        size_t earlier = events->records.count;
        if (queue_log->events.count == 0)
            continue;
        if (!ARRAY_RESERVE(&events->records, 2 * earlier + queue_log->events.count)) {
            events->incomplete = true;
            continue;
        }
        add_records(events, queue_log);
        merge_records(events->records.items, earlier, events->records.count);
    }
    if (events->incomplete)
        capture_note(capture, "queue events are missing, for lack of memory");
    *timeline = (struct rgp_timeline){
        .queues = events->queues.items,
        .queue_count = events->queues.count,
        .events = events->records.items,
        .event_count = events->records.count,
        .clock_samples = &events->clock_sample,
        .clock_sample_count = events->has_clock_sample,
    };
    pthread_mutex_unlock(&events->lock);
}
