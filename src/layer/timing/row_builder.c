/* SPDX-License-Identifier: MIT */
#include "row_builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "csv/columns.h"
#include "label_path.h"
#include "spans.h"

const struct gap_text gap_texts[GAP_KINDS] = {
    [GAP_UNPROBED] = {"unprobed", "recorded before the capture was armed; use --probe always"},
    [GAP_UNSUPPORTED] = {"unsupported", "in a command buffer with a command that cannot be timed"},
    [GAP_NO_TIMESTAMPS] = {"no timestamps",
                           "the queue gives no timestamps for such a command buffer"},
    [GAP_SEVERAL_QUEUES] =
        {"several queues",
         "for simultaneous use, and the program has several such queues; use --probe always"},
    [GAP_SIMULTANEOUS] = {"simultaneous use",
                          "run twice in one render pass or secondary, or on two queues at once"},
    [GAP_SPECIAL_SUBMIT] = {"special submit", "in a submission that the layer cannot add to"},
    [GAP_NO_MEMORY] = {"no memory", "out of memory for queries or results"},
    [GAP_BACKLOG] = {"backlog", "submitted while too many results awaited the GPU or the disk"},
    [GAP_NOT_KEPT] = {"not kept", "these frames held more work than --slow-frame keeps"},
    [GAP_UNFINISHED] = {"unfinished", "no result yet when the program ended"},
    [GAP_UNAVAILABLE] = {"unavailable", "the driver gave no timestamp"},
    [GAP_WRAPPED] = {"wrapped", "the submission lasted longer than this queue's counter can count"},
};

_Static_assert(2 * (size_t)LABEL_PATH_SIZE + sizeof(TIMING_LABEL_SEPARATOR) <= ROW_LABEL_SIZE,
               "a row's label holds the queue's and the command buffers'");

struct row_queue {
    struct gpu_clock_track track;
    bool has_end;
    int64_t end_ns; /* of the last timed command */
    uint64_t pass;  /* the open or suspended render pass; 0 outside */
    /* The command buffers' labels, which may stay open from one to the next. */
    struct label_stack labels;
    struct row_merger timed_rows, gap_rows;
};

struct bound_pipeline {
    const struct pipeline *pipeline;
    bool is_noted;
    char name[NAME_MAX_SIZE];
};

/* The state while one submission is turned into rows. */
struct walk {
    struct row_builder *builder;
    struct row_queue *queue;
    struct row row;

    const struct stamp *stamps;
    bool may_hide_wrap;
    size_t first_stamp; /* the execution's */
    enum gap gap;       /* likewise */
    enum gap span_gap;  /* of the last span */
    const struct secondary_execution *next_run;
    const struct pass_counts *pass_counts;
    struct bound_pipeline bound[BIND_POINT_COUNT];

    bool label_is_stale;
    size_t queue_label_length;
    char label[ROW_LABEL_SIZE];
};

bool row_builder_init(struct row_builder *builder, const struct settings *settings,
                      uint32_t queue_count, const struct gpu_clock *clock, struct row_sink *sink)
{
    *builder = (struct row_builder){
        .settings = settings,
        .sink = sink,
        .clock = *clock,
        .queue_count = queue_count,
        .queues = calloc(queue_count, sizeof(*builder->queues)),
    };
    return builder->queues != NULL;
}

void row_builder_finish(struct row_builder *builder)
{
    for (uint32_t i = 0; i < builder->queue_count; i++) {
        struct row_queue *queue = builder->queues[i];
        if (!queue)
            continue;
        row_merger_flush(&queue->timed_rows);
        row_merger_flush(&queue->gap_rows);
        label_stack_finish(&queue->labels);
        free(queue);
    }
    free(builder->queues);
}

static void refresh_label(struct walk *walk)
{
    char *end = walk->label + walk->queue_label_length;
    if (walk->queue_label_length > 0 && walk->queue->labels.labels.count > 0)
        end = stpcpy(end, TIMING_LABEL_SEPARATOR);
    label_path_format(&walk->queue->labels, end);
    walk->label_is_stale = false;
}

static void emit_row(struct walk *walk, enum gap gap)
{
    if (walk->label_is_stale)
        refresh_label(walk);
    walk->row.gap = gap_texts[gap].word;
    walk->builder->gap_counts[gap] += MAX(walk->row.event_count, 1);
    if (!gap && walk->builder->command_sink)
        walk->builder->command_sink->take(walk->builder->command_sink, &walk->row);
    row_merger_add(gap ? &walk->queue->gap_rows : &walk->queue->timed_rows, &walk->row);
    walk->row.event_index += walk->row.event_count;
}

static void describe_pipeline(struct row *row, const struct bound_pipeline *bound)
{
    if (bound && bound->pipeline) {
        memcpy(row->shaders, bound->pipeline->stage_hashes, sizeof(row->shaders));
        row->pipeline = bound->name;
    } else {
        memset(row->shaders, 0, sizeof(row->shaders));
        row->pipeline = "";
    }
}

/* Of a command that no barrier of ours isolates. */
static const char *plain_method(const struct row_builder *builder)
{
    return builder->settings->timing == TIMING_SAMPLED ? TIMING_METHOD_SAMPLED
                                                       : TIMING_METHOD_SUBMITTED;
}

/* One row stands for commands that were not logged. */
static void emit_unknown(struct walk *walk, enum gap gap)
{
    struct row *row = &walk->row;
    row->type = TIMING_UNKNOWN_TYPE;
    row->event_count = row->count = 0;
    row->pass = walk->queue->pass;
    row->method = plain_method(walk->builder);
    row->joined = false;
    describe_pipeline(row, NULL);
    emit_row(walk, gap);
}

static void bind_pipeline(struct bound_pipeline *bound, const struct pipeline *pipeline)
{
    if (pipeline && pipeline != bound->pipeline && !object_name_get(&pipeline->name, bound->name))
        snprintf(bound->name, sizeof(bound->name), "0x%016" PRIx64, pipeline->hash);
    bound->pipeline = pipeline;
    bound->is_noted = false;
}

static void describe_work(struct walk *walk, const struct command *command)
{
    const struct command_info *info = &command_infos[command->id];
    struct bound_pipeline *bound = NULL;
    struct row *row = &walk->row;
    row->count = command->kind == COMMAND_KIND_DRIVER_WORK ? 0 : command->work.count;

    if (command->kind == COMMAND_KIND_DRAW) {
        bound = &walk->bound[BIND_POINT_GRAPHICS];
        row->count = command_draw_count(command);
        if (walk->queue->pass == 0) /* it began in commands that were not logged */
            walk->queue->pass = ++walk->builder->pass_count;
    } else if (command->kind == COMMAND_KIND_DISPATCH) {
        bound = &walk->bound[BIND_POINT_COMPUTE];
        row->count *= bound->pipeline ? bound->pipeline->workgroup_invocations : 0;
    } else if (command->kind == COMMAND_KIND_TRACE_RAYS) {
        bound = &walk->bound[BIND_POINT_RAY_TRACING];
    }

    row->type = info->csv_type;
    row->event_count = command_calls(command);
    row->pass = walk->queue->pass;
    row->method =
        probe_is_isolated(command->probe) ? TIMING_METHOD_ISOLATED : plain_method(walk->builder);
    row->joined = probe_is_joined(command->probe);
    describe_pipeline(row, bound);
    if (bound && bound->pipeline && !bound->is_noted && walk->builder->note_pipeline) {
        walk->builder->note_pipeline(walk->builder, bound->pipeline);
        bound->is_noted = true;
    }
}

static int64_t later(int64_t first, int64_t second)
{
    return first > second ? first : second;
}

/* A command is charged only for the time after the previous one's end, so totals never count an
 * overlap twice. */
static void time_work(struct walk *walk, const struct stamp *start, const struct stamp *end)
{
    struct row_queue *queue = walk->queue;
    int64_t start_ns = gpu_clock_read(&walk->builder->clock, &queue->track, start->ticks);
    int64_t end_ns = gpu_clock_read(&walk->builder->clock, &queue->track, end->ticks);
    int64_t previous_ns = queue->has_end ? queue->end_ns : start_ns;
    start_ns = later(start_ns, previous_ns);
    end_ns = later(end_ns, start_ns);

    walk->row.start_ns = (uint64_t)later(start_ns, 0);
    walk->row.end_ns = (uint64_t)later(end_ns, 0);
    walk->row.idle_ns = (uint64_t)(start_ns - previous_ns);
    walk->row.time_ns = (uint64_t)(end_ns - start_ns);
    queue->end_ns = end_ns;
    queue->has_end = true;
}

/* The part of an execution's results that one recording wrote. */
struct results {
    size_t first_stamp;
    enum gap gap;
    uint32_t outer_span; /* if not 0, the caller's probe that times this recording's one command */
};

static enum gap time_span(struct walk *walk, uint32_t probe, struct results results)
{
    if (results.gap || probe_start_distance(probe) == 0)
        return results.gap ? results.gap : GAP_NO_MEMORY;
    const struct stamp *end =
        &walk->stamps[walk->first_stamp + results.first_stamp + probe_end(probe)];
    const struct stamp *start = end - probe_start_distance(probe);
    if (!start->available || !end->available)
        return GAP_UNAVAILABLE;
    if (walk->may_hide_wrap)
        return GAP_WRAPPED;
    time_work(walk, start, end);
    return GAP_NONE;
}

static void walk_work(struct walk *walk, const struct command *command, struct results results)
{
    describe_work(walk, command);
    if (walk->row.joined) {
        walk->row.start_ns = walk->row.end_ns;
        walk->row.idle_ns = walk->row.time_ns = 0;
    } else {
        walk->span_gap =
            time_span(walk, results.outer_span ? results.outer_span : command->probe, results);
    }
    if (!walk->span_gap && !probe_is_isolated(command->probe))
        walk->builder->unisolated_count += walk->row.event_count;
    emit_row(walk, walk->span_gap);
}

static void begin_pass(struct walk *walk, const struct recording *recording,
                       const struct command *begin)
{
    struct row_builder *builder = walk->builder;
    walk->queue->pass = ++builder->pass_count;
    if (builder->note_pass)
        builder->note_pass(builder, recording_pass(recording, begin), &walk->queue->labels,
                           pass_counts_find(walk->pass_counts, begin));
}

static void change_labels(struct walk *walk, const struct recording *recording,
                          struct logged_labels logged)
{
    const struct label_change change = {
        .ended = logged.ended,
        .begun = {.items = recording->text.items + logged.begun_at, .count = logged.begun_size},
    };
    label_change_apply(&change, &walk->queue->labels);
    walk->label_is_stale = true;
}

static void forget_pipelines(struct walk *walk)
{
    for (int point = 0; point < BIND_POINT_COUNT; point++)
        walk->bound[point].pipeline = NULL;
}

static void walk_recording(struct walk *walk, const struct recording *recording,
                           struct results results);

static void walk_secondary(struct walk *walk, const struct command *execute, struct results callers)
{
    const struct recording *secondary = execute->secondary;
    if (!secondary) {
        emit_unknown(walk, GAP_UNPROBED);
        return;
    }
    const struct secondary_execution *run = walk->next_run++;
    if (execute->probe) {
        callers.outer_span = execute->probe;
        walk_recording(walk, secondary, callers);
        return;
    }
    enum gap gap = run->results == RUN_ORIGINAL ? GAP_SIMULTANEOUS
                   : run->results == RUN_LOST   ? GAP_NO_MEMORY
                                                : walk->gap;
    walk_recording(walk, secondary, (struct results){.first_stamp = run->first_stamp, .gap = gap});
}

static void walk_recording(struct walk *walk, const struct recording *recording,
                           struct results results)
{
    struct row_queue *queue = walk->queue;
    if (queries_of(recording)->access == ACCESS_NONE)
        results.gap = GAP_NO_TIMESTAMPS;
    else if (queries_of(recording)->access == ACCESS_WITHHELD)
        results.gap = GAP_SEVERAL_QUEUES;
    forget_pipelines(walk);
    /* Such a log lacks what came before. One that opens at the label which begins the capture lacks
     * nothing that belongs to it. */
    if (recording->opened_at_secondary)
        emit_unknown(walk, GAP_UNPROBED);

    for (size_t i = 0; i < recording->commands.count; i++) {
        const struct command *command = &recording->commands.items[i];
        switch (command->kind) {
        case COMMAND_KIND_PASS_BEGIN:
            if (!command->pass.resumes || queue->pass == 0)
                begin_pass(walk, recording, command);
            break;
        case COMMAND_KIND_PASS_END:
            if (!command->pass.suspends)
                queue->pass = 0;
            break;
        case COMMAND_KIND_EXECUTE:
            walk_secondary(walk, command, results);
            break;
        case COMMAND_KIND_BIND:
            bind_pipeline(&walk->bound[command->bind.point], command->bind.pipeline);
            break;
        case COMMAND_KIND_LABEL_BEGIN:
            change_labels(walk, recording, command->labels);
            break;
        default:
            if (command_is_work(command))
                walk_work(walk, command, results);
        }
    }
}

static void walk_execution(struct walk *walk, const struct timed_execution *execution)
{
    struct row_queue *queue = walk->queue;
    walk->row.batch = walk->builder->batch_count++;
    walk->row.event_index = 0;

    walk->label_is_stale |= label_stack_shed(&queue->labels);

    if (execution->recording) {
        const struct queries *queries = queries_of(execution->recording);
        walk->first_stamp = execution->first_stamp;
        walk->gap = execution->gap;
        walk->next_run = queries->runs.items;
        walk->pass_counts = execution->gap ? NULL : execution->pass_counts;
        walk_recording(
            walk, execution->recording,
            (struct results){.first_stamp = queries->secondary_stamps, .gap = execution->gap});
    } else {
        queue->pass = 0;
        emit_unknown(walk, execution->gap);
    }
    row_merger_end_batch(&queue->timed_rows);
    row_merger_end_batch(&queue->gap_rows);
}

static struct row_queue *find_queue(struct row_builder *builder, uint32_t number)
{
    struct row_queue **queue = &builder->queues[number];
    if (!*queue && (*queue = calloc(1, sizeof(**queue)))) {
        row_merger_init(&(*queue)->timed_rows, builder->settings, builder->sink);
        row_merger_init(&(*queue)->gap_rows, builder->settings, builder->sink);
    }
    return *queue;
}

static void enter_frame(struct row_builder *builder, uint64_t frame)
{
    for (uint32_t i = 0; frame != builder->frame && i < builder->queue_count; i++) {
        if (builder->queues[i]) {
            row_merger_end_frame(&builder->queues[i]->timed_rows);
            row_merger_end_frame(&builder->queues[i]->gap_rows);
        }
    }
    builder->frame = frame;
}

bool row_builder_add(struct row_builder *builder, const struct timed_submission *submission)
{
    enter_frame(builder, submission->frame);

    /* No initialiser, which would clear its kilobytes of text at each submission. */
    struct walk walk;
    walk.builder = builder;
    walk.stamps = submission->stamps;
    walk.queue = find_queue(builder, submission->queue);
    if (!walk.queue)
        return false;
    if (submission->open_labels) {
        label_stack_finish(&walk.queue->labels);
        walk.queue->labels = *submission->open_labels;
        *submission->open_labels = (struct label_stack){0};
    }
    walk.row = (struct row){
        .frame = submission->frame,
        .submit = submission->number,
        .queue = submission->queue_name,
        .label = walk.label,
    };
    walk.queue_label_length = (size_t)(stpcpy(walk.label, submission->queue_labels) - walk.label);
    walk.label_is_stale = true;
    walk.span_gap = GAP_NONE;

    gpu_clock_begin_submission(&walk.queue->track, submission->valid_bits, submission->earliest_ns,
                               submission->seen_ns);
    walk.may_hide_wrap = gpu_clock_may_hide_wrap(&builder->clock, &walk.queue->track);
    for (size_t i = 0; i < submission->execution_count; i++)
        walk_execution(&walk, &submission->executions[i]);
    return true;
}
