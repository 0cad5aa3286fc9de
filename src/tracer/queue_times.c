/* SPDX-License-Identifier: MIT */
#include "tracer/queue_times.h"

#include "util/clock.h"

static uint64_t gpu_time_at(const struct queue_clock *clock, uint64_t cpu_time)
{
    const struct rgp_clock_sample *sample = clock->sample;
    if (!sample)
        return 0;
    return sample->gpu_time + (cpu_time - sample->cpu_time) * clock->timestamp_khz / NS_PER_MS;
}

/* A present without commands of its own is reached when the call has been made and the queue's
 * earlier work is done. As in RADV's files, semaphores have only a CPU time. */
bool queue_clock_time_event(struct queue_clock *clock, struct rgp_queue_event *event,
                            const struct timestamps *measured)
{
    if (measured && measured->start && measured->end) {
        event->gpu_times[0] = measured->start;
        event->gpu_times[1] = event->type == RGP_QUEUE_SUBMIT ? measured->end : 0;
        clock->busy_until = measured->end;
        return true;
    }
    if (event->type == RGP_QUEUE_PRESENT) {
        uint64_t called = gpu_time_at(clock, event->cpu_time);
        event->gpu_times[0] = called > clock->busy_until ? called : clock->busy_until;
    }
    return event->type != RGP_QUEUE_SUBMIT;
}
