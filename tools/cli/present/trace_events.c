/* SPDX-License-Identifier: MIT */
#include "present/trace_events.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "output/text.h"
#include "present/cells.h"

#define MAX_TRACKS 256
/* Above every real thread and every process of ours. */
#define FIRST_THREAD 100000000u

/* Whole nanoseconds, as Perfetto keeps them, so that rounding cannot break the nesting. Without a
 * clock a cycle stands for one. */
static int64_t nanoseconds(const struct profile *profile, int64_t ticks)
{
    if (profile->ticks_per_us == 0 || profile->ticks_per_us == 1000)
        return ticks;
    double ns = profile_time(profile, (double)ticks) * 1000;
    return fabs(ns) < (double)PROFILE_MAX_TICKS ? llround(ns) : PROFILE_MAX_TICKS;
}

static void write_time(struct trace_events *out, const char *key, int64_t ns)
{
    fprintf(out->file, ",\"%s\":%s%" PRId64 ".%03" PRId64, key, ns < 0 ? "-" : "",
            imaxabs(ns / 1000), imaxabs(ns % 1000));
}

static void write_moment(struct trace_events *out, int64_t ticks)
{
    write_time(out, "ts", out->origin_ns + nanoseconds(out->profile, ticks));
}

static void begin_entry(struct trace_events *out, char phase, struct track track)
{
    fprintf(out->file, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32,
            out->has_entries ? "," : "", phase, track.process, track.thread);
    out->has_entries = true;
}

struct trace_events trace_events_begin(FILE *file, const struct profile *profile)
{
    /* Perfetto's system traces use CLOCK_BOOTTIME. */
    const struct cpu_timeline *cpu = &profile->cpu;
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
    return (struct trace_events){
        .file = file,
        .profile = profile,
        .origin_ns = cpu->is_calibrated ? cpu->boottime_origin_ns : 0,
        .next_thread = FIRST_THREAD,
    };
}

bool trace_events_end(struct trace_events *out)
{
    fputs("\n]}\n", out->file);
    return !out->out_of_memory;
}

void trace_events_text(struct trace_events *out, const char *prefix, const char *text)
{
    if (!text)
        return;
    fputs_unlocked(prefix, out->file);
    out->out_of_memory |= !text_write_json(out->file, text);
}

void trace_events_duration(struct trace_events *out, const char *key, int64_t ticks)
{
    write_time(out, key, nanoseconds(out->profile, ticks));
}

void trace_events_name(struct trace_events *out, const char *of, struct track track,
                       const char *name)
{
    begin_entry(out, 'M', track);
    fprintf(out->file, ",\"name\":\"%s_name\",\"args\":{", of);
    trace_events_text(out, "\"name\":", name);
    fputs("}}", out->file);
}

struct track trace_events_take_track(struct trace_events *out, struct track_group *group,
                                     int64_t start, int64_t end)
{
    size_t i = 0;
    while (i < group->tracks.count && i + 1 < MAX_TRACKS && group->tracks.items[i].end > start)
        i++;
    struct track track = {.process = group->process};
    if (i == group->tracks.count) {
        if (!ARRAY_RESERVE(&group->tracks, i + 1)) {
            out->out_of_memory = true;
            return track;
        }
        group->tracks.count++;
        group->tracks.items[i].thread = track.thread = out->next_thread++;
        struct cell name = cell_printf("%s%s", i > 0 ? "overlapping " : "", group->name);
        trace_events_name(out, "thread", track, name.short_text);
    }
    group->tracks.items[i].end = end;
    track.thread = group->tracks.items[i].thread;
    return track;
}

void track_group_finish(struct track_group *group)
{
    free(group->tracks.items);
}

void trace_events_begin_slice(struct trace_events *out, struct track track, const char *category,
                              const char *name, int64_t start, int64_t end)
{
    begin_entry(out, 'X', track);
    fprintf(out->file, ",\"cat\":\"%s\"", category);
    write_moment(out, start);
    write_time(out, "dur", nanoseconds(out->profile, end) - nanoseconds(out->profile, start));
    trace_events_text(out, ",\"name\":", name);
    fputs_unlocked(",\"args\":{", out->file);
}

static void write_arrow_end(struct trace_events *out, char phase, struct track track, int64_t time)
{
    begin_entry(out, phase, track);
    write_moment(out, time);
    fprintf(out->file, ",\"cat\":\"arrow\",\"name\":\"submit\",\"id\":%" PRIu32 ",\"bp\":\"e\"}",
            out->next_arrow);
}

void trace_events_arrow(struct trace_events *out, struct track from, int64_t start, struct track to,
                        int64_t end)
{
    out->next_arrow++;
    write_arrow_end(out, 's', from, start);
    write_arrow_end(out, 'f', to, end);
}

void trace_events_counter(struct trace_events *out, uint32_t process, const char *name,
                          const char *unit, int64_t time, double value)
{
    begin_entry(out, 'C', (struct track){.process = process});
    write_moment(out, time);
    fprintf(out->file, ",\"name\":\"%s\",\"args\":{\"%s\":%.2f}}", name, unit, value);
}
