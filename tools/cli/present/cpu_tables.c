/* SPDX-License-Identifier: MIT */
#include "present/cpu_tables.h"

#include <stdlib.h>
#include <sys/param.h>

#include "present/cells.h"

static int64_t weigh_hitch(const void *context, size_t row)
{
    const struct profile *profile = context;
    const struct cpu_frame *frame =
        &profile->cpu.frames.items[profile->cpu.hitches.items[row].frame];
    return frame->end - frame->start;
}

static void fill_hitch(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    const struct hitch *hitch = &profile->cpu.hitches.items[row];
    const struct cpu_frame *frame = &profile->cpu.frames.items[hitch->frame];
    *cells++ = cell_name(profile, DIMENSION_FRAME, frame->name);
    *cells++ = cell_ticks(profile, frame->end - frame->start);
    *cells++ = cell_text(frame_bound_word(frame->bound));
    *cells = cell_text(hitch->cause);
}

int print_hitches(const struct view *view, struct error *error)
{
    static const struct column columns[] = {
        {.key = "frame", .heading = "frame"},
        {.key = "frame_time_us", .heading = "frame time"},
        {.key = "bound", .heading = "bound"},
        {.key = "cause", .heading = "cause", .is_sentence = true},
    };
    const struct table table = {
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns),
        .row_count = view->summary->profile->cpu.hitches.count,
        .fill_row = fill_hitch,
        .context = view->summary->profile,
    };
    return view_print_table(view, ROWS_HITCH, &table, weigh_hitch, error);
}

struct call_sum {
    int64_t time, longest;
    uint64_t count;
};

struct call_sums {
    const struct profile *profile;
    struct call_sum *rows; /* by thread, then kind */
};

static int64_t weigh_calls(const void *context, size_t row)
{
    const struct call_sums *sums = context;
    return sums->rows[row].count > 0 ? sums->rows[row].time : VIEW_NO_ROW;
}

static void fill_calls(const void *context, size_t row, struct cell *cells)
{
    const struct call_sums *sums = context;
    const struct call_sum *sum = &sums->rows[row];
    const struct cpu_thread *thread = &sums->profile->cpu.threads.items[row / CPU_CALL_KIND_COUNT];
    *cells++ = cell_ticks(sums->profile, sum->time);
    *cells++ = cell_per_frame(sums->profile, sum->time);
    *cells++ = cell_text(cpu_call_word(row % CPU_CALL_KIND_COUNT));
    *cells++ = cell_text(thread->name);
    *cells++ = cell_count(thread->tid);
    *cells++ = cell_count(sum->count);
    *cells++ = cell_count_per_frame(sums->profile, sum->count);
    *cells = cell_ticks(sums->profile, sum->longest);
}

int print_calls(const struct view *view, struct error *error)
{
    static const struct column columns[] = {
        {.key = "time_us"},
        {.key = "time_per_frame_us", .heading = "per frame"},
        {.key = "call", .heading = "call"},
        {.key = "thread", .heading = "thread"},
        {.key = "tid"},
        {.key = "calls"},
        {.key = "calls_per_frame", .heading = "calls"},
        {.key = "longest_us", .heading = "longest"},
    };
    const struct cpu_timeline *cpu = &view->summary->profile->cpu;
    size_t count = cpu->threads.count * CPU_CALL_KIND_COUNT;
    struct call_sums sums = {
        .profile = view->summary->profile,
        .rows = calloc(count + 1, sizeof(*sums.rows)),
    };
    if (!sums.rows)
        return profile_out_of_memory(error);
    for (size_t i = 0; i < cpu->calls.count; i++) {
        const struct cpu_call *call = &cpu->calls.items[i];
        struct call_sum *sum = &sums.rows[(size_t)call->thread * CPU_CALL_KIND_COUNT + call->kind];
        sum->time += call->end - call->start;
        sum->longest = MAX(sum->longest, call->end - call->start);
        sum->count++;
    }
    const struct table table = {
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns),
        .row_count = count,
        .fill_row = fill_calls,
        .context = &sums,
    };
    int result = view_print_table(view, ROWS_CALL, &table, weigh_calls, error);
    free(sums.rows);
    return result;
}

static void fill_queue_event(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    const struct queue_event *event = &profile->cpu.queue_events.items[row];
    *cells++ = cell_text(event->type);
    *cells++ = cell_text(event->queue_type);
    *cells++ = cell_count(event->queue);
    *cells++ = cell_name(profile, DIMENSION_FRAME, event->frame);
    *cells++ = cell_ticks(profile, event->called);
    if (!event->reached_gpu)
        return;
    *cells++ = cell_ticks(profile, event->gpu_start);
    if (event->gpu_end > event->gpu_start)
        *cells = cell_ticks(profile, event->gpu_end - event->gpu_start);
}

int print_queue_events(const struct view *view, struct error *error)
{
    static const struct column columns[] = {
        {.key = "type", .heading = "event"},        {.key = "queue_type", .heading = "queue"},
        {.key = "queue_index", .heading = "index"}, {.key = "frame", .heading = "frame"},
        {.key = "called_us", .heading = "called"},  {.key = "start_us", .heading = "on the GPU"},
        {.key = "time_us", .heading = "time"},
    };
    const struct table table = {
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns),
        .row_count = view->summary->profile->cpu.queue_events.count,
        .fill_row = fill_queue_event,
        .context = view->summary->profile,
    };
    return view_print_table(view, ROWS_QUEUE_EVENT, &table, NULL, error);
}
