/* SPDX-License-Identifier: MIT */
#include "present/answer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "present/cells.h"
#include "util/duration.h"

#define TOP_ROWS 3
#define MAX_LINES (5 + 3 * TOP_ROWS)

struct answer {
    const struct summary *summary;
    const struct profile *profile;
    /* Sorted, with each frame's name as the index. */
    struct order frame_times, gpu_times;
    size_t bound_counts[FRAME_BOUND_COUNT];
    enum frame_bound bound; /* the most frequent that is known */

    struct field lines[MAX_LINES];
    char texts[MAX_LINES][512];
    size_t line_count;
};

/* Adds to the latest line. */
PRINTF_LIKE(2, 3) static void say(struct answer *answer, const char *format, ...)
{
    char *text = answer->texts[answer->line_count - 1];
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof(*answer->texts) - length, format, arguments);
    va_end(arguments);
}

/* An empty heading continues the one above. */
static void begin_line(struct answer *answer, const char *heading)
{
    answer->lines[answer->line_count] =
        (struct field){.heading = heading, .value = cell_text(answer->texts[answer->line_count])};
    answer->line_count++;
}

static void say_time(struct answer *answer, const char *before, double ticks)
{
    if (answer->profile->ticks_per_us > 0)
        say(answer, "%s%s", before, duration_text(profile_time(answer->profile, ticks)).text);
    else
        say(answer, "%s%.0f cycles", before, ticks);
}

static double median(const struct order *sorted)
{
    return order_median(sorted->items, sorted->count);
}

/* The shortest time that 99% of the frames stay within. */
static double percentile_99(const struct order *sorted)
{
    size_t rank = (sorted->count * 99 + 99) / 100;
    return (double)sorted->items[rank - 1].key;
}

static double worst(const struct order *sorted)
{
    return (double)sorted->items[sorted->count - 1].key;
}

static void say_distribution(struct answer *answer, const struct order *sorted)
{
    say_time(answer, sorted->count > 1 ? "median " : "", median(sorted));
    if (sorted->count == 1)
        return;
    say_time(answer, ", 99th percentile ", percentile_99(sorted));
    say_time(answer, ", worst ", worst(sorted));
    say(answer, " (frame %" PRIu64 ")",
        profile_frame_number(answer->profile, sorted->items[sorted->count - 1].index));
}

static void say_bound(struct answer *answer)
{
    static const char *const meanings[FRAME_BOUND_COUNT] = {
        [FRAME_BOUND_CPU] = "the CPU",
        [FRAME_BOUND_GPU] = "the GPU",
        [FRAME_BOUND_PRESENT] = "present (the display's refresh, or the compositor)",
    };
    begin_line(answer, "Bound by");
    say(answer, "%s, in %zu of %zu frames", meanings[answer->bound],
        answer->bound_counts[answer->bound], answer->frame_times.count);
    for (enum frame_bound bound = FRAME_BOUND_CPU; bound < FRAME_BOUND_COUNT; bound++) {
        if (bound != answer->bound && answer->bound_counts[bound] > 0)
            say(answer, "; %s in %zu", meanings[bound], answer->bound_counts[bound]);
    }
}

static bool say_top_rows(struct answer *answer, enum dimension dimension, const char *heading)
{
    const struct summary *summary = answer->summary;
    const struct names *names = answer->profile->names;
    size_t frames = names[DIMENSION_FRAME].list.count;

    struct order rows = {0};
    bool done = true;
    for (uint32_t name = 1; done && name < names_end(&names[dimension]); name++) {
        int64_t time = summary->groups[dimension][name].time;
        done = time == 0 || order_add(&rows, 0, -time, name);
    }
    order_sort(&rows);
    for (size_t i = 0; i < rows.count && i < TOP_ROWS; i++) {
        double time = (double)-rows.items[i].key;
        begin_line(answer, i > 0 ? "" : heading);
        say(answer, "%.0f%%", 100 * time / (double)summary->total.time);
        say_time(answer, ", ", frames > 1 ? time / (double)frames : time);
        say(answer, "%s: %s", frames > 1 ? " a frame" : "",
            names_text(&names[dimension], rows.items[i].index));
    }
    free(rows.items);
    return done;
}

/* Passes say little of work that is mostly outside them, such as compute. Nor are they enough where
 * one takes most of the time, as in a game that draws straight to the window. */
static bool say_top_work(struct answer *answer)
{
    const struct summary_group *passes = answer->summary->groups[DIMENSION_PASS];
    const struct names *names = &answer->profile->names[DIMENSION_PASS];
    int64_t half = answer->summary->total.time / 2;
    bool by_pass = names->list.count > 0 && passes[NAME_NONE].time <= half, by_pipeline = !by_pass;
    for (uint32_t name = 1; name < names_end(names); name++)
        by_pipeline |= passes[name].time > half;
    return (!by_pass || say_top_rows(answer, DIMENSION_PASS, "Top passes")) &&
           (!by_pipeline || say_top_rows(answer, DIMENSION_PIPELINE, "Top pipelines"));
}

static bool say_hitches(struct answer *answer)
{
    const struct cpu_timeline *cpu = &answer->profile->cpu;
    struct order rows = {0};
    bool done = true;
    for (size_t i = 0; done && i < cpu->hitches.count; i++) {
        const struct cpu_frame *frame = &cpu->frames.items[cpu->hitches.items[i].frame];
        done = order_add(&rows, 0, frame->start - frame->end, i);
    }
    order_sort(&rows);
    for (size_t i = 0; i < rows.count && i < TOP_ROWS; i++) {
        const struct hitch *hitch = &cpu->hitches.items[rows.items[i].index];
        begin_line(answer, i > 0 ? "" : "Hitches");
        say(answer, "frame %" PRIu64,
            profile_frame_number(answer->profile, cpu->frames.items[hitch->frame].name));
        say_time(answer, ", ", (double)-rows.items[i].key);
        if (hitch->cause)
            say(answer, ": %s", hitch->cause);
    }
    if (rows.count > TOP_ROWS) {
        begin_line(answer, "");
        say(answer, "and %zu more", rows.count - TOP_ROWS);
    } else if (rows.count == 0 && cpu->frames.count > 2) {
        begin_line(answer, "Hitches");
        say(answer, "none");
    }
    free(rows.items);
    return done;
}

static bool measure(struct answer *answer)
{
    const struct profile *profile = answer->profile;
    bool done = true;
    for (size_t i = 0; done && i < profile->cpu.frames.count; i++) {
        const struct cpu_frame *frame = &profile->cpu.frames.items[i];
        done = order_add(&answer->frame_times, 0, frame->end - frame->start, frame->name);
        answer->bound_counts[frame->bound]++;
    }
    for (uint32_t name = 1; done && name < names_end(&profile->names[DIMENSION_FRAME]); name++) {
        const struct summary_group *group = &answer->summary->groups[DIMENSION_FRAME][name];
        done = group->timed_events == 0 || order_add(&answer->gpu_times, 0, group->time, name);
    }
    order_sort(&answer->frame_times);
    order_sort(&answer->gpu_times);

    size_t most = 0;
    for (enum frame_bound bound = FRAME_BOUND_CPU; bound < FRAME_BOUND_COUNT; bound++) {
        if (answer->bound_counts[bound] > most) {
            most = answer->bound_counts[bound];
            answer->bound = bound;
        }
    }
    return done;
}

static bool write_lines(struct answer *answer)
{
    if (answer->profile->cut_off) {
        begin_line(answer, "Cut off");
        say(answer, "%s", answer->profile->cut_off);
    }
    if (answer->frame_times.count > 0) {
        begin_line(answer, "Frame time");
        say_distribution(answer, &answer->frame_times);
    }
    if (answer->gpu_times.count > 0) {
        begin_line(answer, "GPU per frame");
        say_distribution(answer, &answer->gpu_times);
    }
    if (answer->bound != FRAME_BOUND_UNKNOWN)
        say_bound(answer);
    return say_top_work(answer) && say_hitches(answer);
}

static struct cell frame_time(const struct answer *answer, double (*pick)(const struct order *))
{
    return answer->frame_times.count == 0
               ? cell_none()
               : cell_time(answer->profile,
                           profile_time(answer->profile, pick(&answer->frame_times)));
}

static void fill_line(const void *context, size_t row, struct cell *cells)
{
    const struct answer *answer = context;
    cells[0] = cell_text(answer->lines[row].heading);
    cells[1] = answer->lines[row].value;
}

static void print_for_page(struct document *document, const struct answer *answer)
{
    static const struct column columns[] = {{.key = "heading"}, {.key = "text"}};
    const struct table table = {
        .key = "answer",
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns),
        .row_count = answer->line_count,
        .fill_row = fill_line,
        .context = answer,
        .compact = true,
    };
    document_table(document, &table);
}

int answer_print(const struct view *view, struct error *error)
{
    struct answer answer = {.summary = view->summary, .profile = view->summary->profile};
    bool done = measure(&answer) && write_lines(&answer);
    if (done) {
        const struct field figures[] = {
            {.key = "frame_time_median_us", .value = frame_time(&answer, median)},
            {.key = "frame_time_p99_us", .value = frame_time(&answer, percentile_99)},
            {.key = "frame_time_worst_us", .value = frame_time(&answer, worst)},
            {.key = "bound", .value = cell_text(frame_bound_word(answer.bound))},
            {.key = "hitch_count",
             .value = answer.frame_times.count ? cell_count(answer.profile->cpu.hitches.count)
                                               : cell_none()},
        };
        document_fields(view->document, answer.lines, answer.line_count);
        document_fields(view->document, figures, ARRAY_LENGTH(figures));
        if (view->for_page)
            print_for_page(view->document, &answer);
    }
    free(answer.frame_times.items);
    free(answer.gpu_times.items);
    return done ? 0 : profile_out_of_memory(error);
}
