/* SPDX-License-Identifier: MIT */
#include "trace_queues.h"

#include <stdlib.h>

#include "reader/order.h"
#include "rgp/reader.h"

static const struct rgp_file *container_of(const struct profile *profile)
{
    static const struct rgp_file none;
    return profile->trace && profile->trace->container ? profile->trace->container : &none;
}

static int64_t cpu_ns_of(const struct rgp_file *file, uint64_t cpu_time)
{
    return clock_clamp((double)cpu_time * (1e9 / (double)file->cpu.timestamp_hz));
}

static bool has_clocks(const struct rgp_file *file)
{
    return file->clock_samples.count > 0 && file->cpu.timestamp_hz && file->asic.timestamp_hz;
}

static int64_t cpu_ns_of_gpu_time(const struct rgp_file *file, uint64_t gpu_time)
{
    const struct rgp_clock_sample *sample = &file->clock_samples.items[0];
    double ticks = (double)(int64_t)(gpu_time - sample->gpu_time);
    return cpu_ns_of(file, sample->cpu_time) +
           clock_clamp(ticks * 1e9 / (double)file->asic.timestamp_hz);
}

/* For each of the trace's command buffers, the index of its submit among the queue events, or
 * PROFILE_NONE. An id that recurs is matched in order. NULL when out of memory. */
static uint32_t *match_submits(const struct profile *profile)
{
    const struct rgp_file *file = container_of(profile);
    const struct analysis *trace = profile->trace;
    struct order submits = {0};
    uint32_t *matches = calloc(trace->command_buffers.count + 1, sizeof(*matches));
    uint32_t *taken = calloc(file->queue_events.count + 1, sizeof(*taken));
    bool done = matches && taken;
    for (size_t i = 0; done && i < file->queue_events.count; i++) {
        const struct rgp_queue_event *event = &file->queue_events.items[i];
        if (event->type == RGP_QUEUE_SUBMIT)
            done = order_add(&submits, 0, event->command_buffer_id, i);
    }
    order_sort(&submits);

    for (size_t i = 0; done && i < trace->command_buffers.count; i++) {
        const struct order_entry *first =
            order_find(&submits, 0, trace->command_buffers.items[i].id);
        size_t next = first ? (size_t)(first - submits.items) + taken[first->index]++ : SIZE_MAX;
        bool found = next < submits.count && submits.items[next].key == first->key;
        matches[i] = found ? submits.items[next].index : PROFILE_NONE;
    }
    free(submits.items);
    free(taken);
    if (done)
        return matches;
    free(matches);
    return NULL;
}

static const struct rgp_queue_event *first_submit(const struct rgp_file *file)
{
    for (size_t i = 0; i < file->queue_events.count; i++) {
        if (file->queue_events.items[i].type == RGP_QUEUE_SUBMIT)
            return &file->queue_events.items[i];
    }
    return NULL;
}

/* A present has no frame number of its own: it ends the frame of the submits before it. */
static bool add_frames_between_presents(struct profile *profile, const struct rgp_file *file)
{
    struct context_frame frame = {0};
    bool has_start = false, has_submit = false;
    for (size_t i = 0; file->cpu.timestamp_hz && i < file->queue_events.count; i++) {
        const struct rgp_queue_event *event = &file->queue_events.items[i];
        if (event->type == RGP_QUEUE_SUBMIT && (!has_start || event->frame > frame.number)) {
            frame.number = event->frame;
            has_submit = true;
        }
        frame.end_ns = cpu_ns_of(file, event->cpu_time);
        if (event->type != RGP_QUEUE_PRESENT || frame.end_ns < frame.start_ns)
            continue;
        if (has_start && has_submit && !ARRAY_APPEND(&profile->context.cpu.frames, frame))
            return false;
        frame.start_ns = frame.end_ns;
        has_start = true;
        has_submit = false;
    }
    return true;
}

/* The layer passes a capture's submits down one at a time, and times a queue event inside its
 * submit. `calls` has those in order. */
static uint32_t submit_number_at(const struct context_cpu *records, const struct order *calls,
                                 int64_t cpu_ns)
{
    const struct order_entry *entry = order_find_at_most(calls, 0, cpu_ns);
    const struct context_call *call = entry ? &records->calls.items[entry->index] : NULL;
    return call && cpu_ns <= call->end_ns ? (uint32_t)call->detail : PROFILE_NONE;
}

static bool number_submits(struct profile *profile, const uint32_t *matches)
{
    const struct rgp_file *file = container_of(profile);
    const struct context_cpu *records = &profile->context.cpu;
    struct order calls = {0};
    bool done = true;
    for (size_t i = 0; done && file->cpu.timestamp_hz && i < records->calls.count; i++) {
        if (records->calls.items[i].kind == CPU_CALL_SUBMIT)
            done = order_add(&calls, 0, records->calls.items[i].start_ns, i);
    }
    order_sort(&calls);
    for (size_t i = 0; calls.count > 0 && i < profile->events.count; i++) {
        uint32_t primary = profile->trace->events.items[i].primary;
        if (primary != ANALYSIS_NONE && matches[primary] != PROFILE_NONE)
            profile->events.items[i].submit = submit_number_at(
                records, &calls,
                cpu_ns_of(file, file->queue_events.items[matches[primary]].cpu_time));
    }
    free(calls.items);
    return done;
}

bool trace_find_frames(struct profile *profile)
{
    const struct rgp_file *file = container_of(profile);
    const struct rgp_queue_event *first = first_submit(file);
    if (!first)
        return true;
    uint32_t *matches = match_submits(profile);
    if (!matches)
        return false;

    /* Work that the program did not submit, such as a present's blit, stays in the frame before. */
    uint32_t frame = profile_add_frame(profile, first->frame);
    for (size_t i = 0; frame != NAME_FAILED && i < profile->events.count; i++) {
        uint32_t primary = profile->trace->events.items[i].primary;
        if (primary != ANALYSIS_NONE && matches[primary] != PROFILE_NONE)
            frame = profile_add_frame(profile, file->queue_events.items[matches[primary]].frame);
        profile->events.items[i].name[DIMENSION_FRAME] = frame;
    }
    bool done = frame != NAME_FAILED && number_submits(profile, matches);
    free(matches);
    return done &&
           (profile->context.cpu.frames.count > 0 || add_frames_between_presents(profile, file));
}

bool trace_map_clock(const struct profile *profile, struct clock_map *map)
{
    const struct rgp_file *file = container_of(profile);
    if (!has_clocks(file))
        return true;
    const struct analysis *trace = profile->trace;
    uint32_t *matches = match_submits(profile);
    bool done = matches != NULL;
    for (size_t i = 0; done && i < trace->command_buffers.count; i++) {
        uint64_t gpu_time =
            matches[i] == PROFILE_NONE ? 0 : file->queue_events.items[matches[i]].gpu_times[0];
        if (gpu_time)
            done = clock_map_add(map, cpu_ns_of_gpu_time(file, gpu_time),
                                 (int64_t)(trace->command_buffers.items[i].start - trace->start) +
                                     profile->gpu_start);
    }
    free(matches);
    return done;
}

int64_t trace_first_call_ns(const struct profile *profile)
{
    const struct rgp_file *file = container_of(profile);
    return file->queue_events.count > 0 && file->cpu.timestamp_hz
               ? cpu_ns_of(file, file->queue_events.items[0].cpu_time)
               : 0;
}

int64_t trace_map_timestamp(const struct profile *profile, const struct clock_map *map,
                            uint64_t timestamp)
{
    return clock_map_time(map, cpu_ns_of_gpu_time(container_of(profile), timestamp));
}

static const char *queue_type_of(const struct rgp_file *file, uint32_t queue)
{
    uint8_t type = queue < file->queues.count ? file->queues.items[queue].queue_type : 0;
    return type == RGP_QUEUE_COMPUTE ? "compute" : type == RGP_QUEUE_DMA ? "dma" : "graphics";
}

bool trace_add_queue_events(struct profile *profile, const struct range_list *wanted,
                            const struct clock_map *map)
{
    static const char *const types[] = {
        [RGP_QUEUE_SUBMIT] = "submit",
        [RGP_QUEUE_SIGNAL] = "signal",
        [RGP_QUEUE_WAIT] = "wait",
        [RGP_QUEUE_PRESENT] = "present",
    };
    const struct rgp_file *file = container_of(profile);
    /* Only a submit has a frame number. Other events go with the submit before them. */
    const struct rgp_queue_event *submit = first_submit(file);
    for (size_t i = 0; file->cpu.timestamp_hz && i < file->queue_events.count; i++) {
        const struct rgp_queue_event *source = &file->queue_events.items[i];
        bool is_submit = source->type == RGP_QUEUE_SUBMIT;
        submit = is_submit ? source : submit;
        if (source->type >= ARRAY_LENGTH(types) ||
            (submit && !profile_wants_frame(wanted, submit->frame)))
            continue;
        struct queue_event event = {
            .type = types[source->type],
            .queue_type = queue_type_of(file, source->queue),
            .queue = source->queue,
            .frame = is_submit ? profile_add_frame(profile, source->frame) : NAME_NONE,
            .called = clock_map_time(map, cpu_ns_of(file, source->cpu_time)),
            .reached_gpu = source->gpu_times[0] && has_clocks(file),
        };
        if (event.reached_gpu) {
            int64_t start_ns = cpu_ns_of_gpu_time(file, source->gpu_times[0]);
            int64_t end_ns = cpu_ns_of_gpu_time(file, source->gpu_times[is_submit]);
            event.gpu_start = clock_map_time(map, start_ns);
            event.gpu_end = event.gpu_start +
                            (end_ns > start_ns ? clock_map_duration(map, end_ns - start_ns) : 0);
        }
        if (event.frame == NAME_FAILED || !ARRAY_APPEND(&profile->cpu.queue_events, event))
            return false;
    }
    return true;
}
