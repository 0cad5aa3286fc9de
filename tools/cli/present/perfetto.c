/* SPDX-License-Identifier: MIT */
/* Each queue is a process. The slices of a track must nest, so one that overlaps its neighbour
 * moves to another track of the queue, with all that is inside it. */
#include "present/perfetto.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "output/text.h"
#include "present/cells.h"
#include "reader/order.h"

#define MAX_TRACKS 256
#define COUNTER_PROCESS 1
#define FIRST_QUEUE_PROCESS 2

struct queue {
    ARRAY_OF(int64_t) track_ends;
};

struct placed_region {
    uint32_t track;
    int64_t filled_until; /* by the slices inside it */
};

struct perfetto_export {
    FILE *file;
    const struct profile *profile;
    struct queue *queues;
    struct placed_region *regions;
    bool failed;
};

/* Whole nanoseconds, as Perfetto keeps them, so that rounding cannot break the nesting. Without a
 * clock a cycle stands for one. */
static int64_t nanoseconds(const struct profile *profile, int64_t ticks)
{
    if (profile->ticks_per_us == 0 || profile->ticks_per_us == 1000)
        return ticks;
    double ns = profile_time(profile, (double)ticks) * 1000;
    return ns < (double)PROFILE_MAX_TICKS ? (int64_t)(ns + 0.5) : PROFILE_MAX_TICKS;
}

static void write_time(struct perfetto_export *writer, const char *key, int64_t ns)
{
    fprintf(writer->file, ",\"%s\":%" PRId64 ".%03" PRId64, key, ns / 1000, ns % 1000);
}

static void write_text(struct perfetto_export *writer, const char *prefix, const char *text)
{
    if (!text)
        return;
    fputs_unlocked(prefix, writer->file);
    writer->failed |= !text_write_json(writer->file, text);
}

static void write_name(struct perfetto_export *writer, const char *of, uint32_t process,
                       uint32_t thread, const char *name)
{
    fprintf(writer->file,
            ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, of,
            process, thread);
    write_text(writer, ",\"args\":{\"name\":", name);
    fputs("}}", writer->file);
}

/* Thread numbers are unique across processes, and none equals its process's. */
static uint32_t thread_of(uint32_t queue, uint32_t track)
{
    return (FIRST_QUEUE_PROCESS + queue) * 1000 + track;
}

static uint32_t take_track(struct perfetto_export *writer, uint32_t queue_name, int64_t start,
                           int64_t end)
{
    struct queue *queue = &writer->queues[queue_name];
    uint32_t track = 0;
    while (track < queue->track_ends.count && track + 1 < MAX_TRACKS &&
           queue->track_ends.items[track] > start)
        track++;
    if (track == queue->track_ends.count) {
        if (!ARRAY_RESERVE(&queue->track_ends, track + 1)) {
            writer->failed = true;
            return 0;
        }
        queue->track_ends.count++;
        const char *name = names_text(&writer->profile->names[DIMENSION_QUEUE], queue_name);
        uint32_t process = FIRST_QUEUE_PROCESS + queue_name;
        if (track == 0)
            write_name(writer, "process", process, 0, name ? name : "GPU");
        write_name(writer, "thread", process, thread_of(queue_name, track),
                   track == 0 ? "work" : "overlapping work");
    }
    queue->track_ends.items[track] = end;
    return track;
}

/* Leaves the slice's `args` open, and returns its track. */
static uint32_t begin_slice(struct perfetto_export *writer, const char *category, const char *name,
                            struct profile_region slice)
{
    const struct profile_region *parent =
        slice.parent == PROFILE_NONE ? NULL : &writer->profile->regions.items[slice.parent];
    uint32_t track;
    if (parent && parent->queue == slice.queue && slice.start >= parent->start &&
        slice.end <= parent->end && slice.start >= writer->regions[slice.parent].filled_until) {
        track = writer->regions[slice.parent].track;
        writer->regions[slice.parent].filled_until = slice.end;
    } else {
        track = take_track(writer, slice.queue, slice.start, slice.end);
    }

    fprintf(writer->file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32,
            category, FIRST_QUEUE_PROCESS + slice.queue, thread_of(slice.queue, track));
    int64_t start = nanoseconds(writer->profile, slice.start);
    write_time(writer, "ts", start);
    write_time(writer, "dur", nanoseconds(writer->profile, slice.end) - start);
    write_text(writer, ",\"name\":", name ? name : category);
    fputs_unlocked(",\"args\":{", writer->file);
    return track;
}

static void write_region(struct perfetto_export *writer, uint32_t index)
{
    const struct profile_region *region = &writer->profile->regions.items[index];
    const char *name = names_text(&writer->profile->names[DIMENSION_LABEL], region->label);
    writer->regions[index].track = begin_slice(writer, "label", name, *region);
    fputs_unlocked("}}", writer->file);
}

static void write_event(struct perfetto_export *writer, uint32_t index)
{
    const struct profile *profile = writer->profile;
    const struct profile_event *event = &profile->events.items[index];
    const char *text[DIMENSION_COUNT];
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        text[i] = names_text(&profile->names[i], event->name[i]);

    begin_slice(writer, "event", text[DIMENSION_TYPE],
                (struct profile_region){event->start, event->end, NAME_NONE,
                                        event->name[DIMENSION_QUEUE], event->region});
    fprintf(writer->file, "\"event\":%" PRIu32, event->number);
    if (text[DIMENSION_FRAME])
        fprintf(writer->file, ",\"frame\":%s", text[DIMENSION_FRAME]);
    write_text(writer, ",\"pipeline\":", text[DIMENSION_PIPELINE]);
    write_text(writer, ",\"label\":", text[DIMENSION_LABEL]);
    if (event->commands > 1) {
        fprintf(writer->file, ",\"commands\":%" PRIu32, event->commands);
        write_time(writer, "time_us", event->time);
    }
    const struct analysis_work *work = profile_event_work(profile, index);
    if (work) {
        struct cell mix = cell_instruction_mix(work);
        fprintf(writer->file, ",\"waves\":%" PRIu64, work->waves);
        write_text(writer, ",\"instruction_mix\":", mix.type == CELL_NONE ? NULL : mix.short_text);
    }
    fprintf(writer->file, "%s%s}}", event->inferred ? ",\"inferred\":true" : "",
            event->incomplete ? ",\"incomplete\":true" : "");
}

/* A barrier waits while earlier work drains, so it seldom nests in a label. */
static void write_barrier(struct perfetto_export *writer, uint32_t index)
{
    const struct profile_barrier *barrier = &writer->profile->barriers.items[index];
    begin_slice(writer, "barrier", NULL,
                (struct profile_region){barrier->start, barrier->end, NAME_NONE, barrier->queue,
                                        PROFILE_NONE});
    fprintf(writer->file, "\"internal\":%s,\"layout_transitions\":%" PRIu32 "}}",
            barrier->internal ? "true" : "false", barrier->layout_transitions);
}

/* In order of start; at the same start a region comes before what it holds. */
static bool write_slices(struct perfetto_export *writer)
{
    const struct profile *profile = writer->profile;
    size_t first_event = profile->regions.count;
    size_t first_barrier = first_event + profile->events.count;
    struct order order = {0};
    bool done = true;
    for (size_t i = 0; done && i < profile->regions.count; i++)
        done = order_add(&order, 0, profile->regions.items[i].start, i);
    for (size_t i = 0; done && i < profile->events.count; i++) {
        if (profile->events.items[i].timed || profile->trace)
            done = order_add(&order, 0, profile->events.items[i].start, first_event + i);
    }
    for (size_t i = 0; done && i < profile->barriers.count; i++)
        done = order_add(&order, 0, profile->barriers.items[i].start, first_barrier + i);
    order_sort(&order);

    for (size_t i = 0; done && i < order.count && !ferror(writer->file); i++) {
        uint32_t index = order.items[i].index;
        if (index < first_event)
            write_region(writer, index);
        else if (index < first_barrier)
            write_event(writer, (uint32_t)(index - first_event));
        else
            write_barrier(writer, (uint32_t)(index - first_barrier));
    }
    free(order.items);
    return done;
}

static void write_occupancy(struct perfetto_export *writer, const struct analysis *trace)
{
    for (size_t i = 0; i < trace->engines.count; i++) {
        const struct analysis_engine *engine = &trace->engines.items[i];
        float before = -1;
        for (uint32_t bin = 0; bin <= trace->bin_count; bin++) {
            float waves = bin < trace->bin_count ? engine->occupancy[bin] : 0;
            if (waves == before)
                continue;
            before = waves;
            fprintf(writer->file, ",\n{\"ph\":\"C\",\"pid\":%d,\"name\":\"engine %" PRIu32 "\"",
                    COUNTER_PROCESS, engine->index);
            uint64_t cycles = MIN(bin * trace->bin_cycles, (uint64_t)PROFILE_MAX_TICKS);
            write_time(writer, "ts",
                       nanoseconds(writer->profile, writer->profile->gpu_start + (int64_t)cycles));
            fprintf(writer->file, ",\"args\":{\"waves\":%.2f}}", (double)waves);
        }
    }
}

int perfetto_write(FILE *file, const struct profile *profile, struct error *error)
{
    uint32_t queue_count = names_end(&profile->names[DIMENSION_QUEUE]);
    struct perfetto_export writer = {
        .file = file,
        .profile = profile,
        .queues = calloc(queue_count, sizeof(*writer.queues)),
        .regions = calloc(profile->regions.count + 1, sizeof(*writer.regions)),
    };
    fprintf(file,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"%s%s\"}}",
            COUNTER_PROCESS, profile->source,
            profile->ticks_per_us == 0 ? " (1 ns stands for 1 cycle)" : "");
    bool done = writer.queues && writer.regions && write_slices(&writer);
    if (profile->trace)
        write_occupancy(&writer, profile->trace);
    fputs("\n]}\n", file);

    for (uint32_t i = 0; writer.queues && i < queue_count; i++)
        free(writer.queues[i].track_ends.items);
    free(writer.queues);
    free(writer.regions);
    return done && !writer.failed ? 0 : profile_out_of_memory(error);
}
