/* SPDX-License-Identifier: MIT */
/* To add a column, add a line to `definitions` and a function that gives its cell. */
#include "present/columns.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "present/cells.h"
#include "present/counters.h"

/* Deeper labels are indented no further. */
#define MAX_INDENT_LEVELS 12

/* Everything that a row's cells are made from. */
struct row {
    const struct columns *columns;
    const struct summary *summary;
    const struct profile *profile;
    unsigned kind;
    uint32_t index;
    struct summary_group group;       /* a barrier or gap has only a time */
    const struct analysis_work *work; /* NULL unless it is work in a trace */
    const struct cpu_frame *frame;    /* NULL unless it is a frame with known boundaries */
    struct counter_group counters;    /* zero unless the view shows them */
    bool has_start;
    int64_t start;
    unsigned named; /* ROW() of the dimensions in which it has a name */
    uint32_t name[DIMENSION_COUNT];
};

static struct cell kind_cell(const struct row *row)
{
    return cell_text(view_kinds[row->kind].word);
}

static struct cell event_cell(const struct row *row)
{
    return cell_count(row->profile->events.items[row->index].number);
}

static struct cell ticks_if_timed(const struct row *row, int64_t ticks)
{
    return row->group.timed_events > 0 ? cell_ticks(row->profile, ticks) : cell_none();
}

/* With the frame among the keys of --by, a row lies in one frame. */
static bool splits_frames(const struct view *view)
{
    return view->combined & ROW(DIMENSION_FRAME);
}

static struct cell per_frame_if_timed(const struct row *row, int64_t ticks)
{
    if (splits_frames(row->columns->view))
        return ticks_if_timed(row, ticks);
    return row->group.timed_events > 0 ? cell_per_frame(row->profile, ticks) : cell_none();
}

static struct cell time_cell(const struct row *row)
{
    return ticks_if_timed(row, row->group.time);
}

static struct cell per_frame_cell(const struct row *row)
{
    return per_frame_if_timed(row, row->group.time);
}

static struct cell measured_cell(const struct row *row)
{
    return ticks_if_timed(row, row->group.time + row->group.removed);
}

static struct cell measured_per_frame_cell(const struct row *row)
{
    return per_frame_if_timed(row, row->group.time + row->group.removed);
}

static struct cell uncertainty_in(const struct row *row,
                                  struct cell (*unit)(const struct profile *, int64_t))
{
    const double *by_name = row->profile->correction.uncertainties[row->kind];
    return by_name && by_name[row->index] < (double)PROFILE_MAX_TICKS
               ? unit(row->profile, llround(by_name[row->index]))
               : cell_none();
}

static struct cell uncertainty_cell(const struct row *row)
{
    return uncertainty_in(row, cell_ticks);
}

static struct cell uncertainty_per_frame_cell(const struct row *row)
{
    return uncertainty_in(row, cell_per_frame);
}

static struct cell self_time_cell(const struct row *row)
{
    return ticks_if_timed(row, row->group.self_time);
}

static struct cell self_per_frame_cell(const struct row *row)
{
    return per_frame_if_timed(row, row->group.self_time);
}

static struct cell longest_cell(const struct row *row)
{
    return ticks_if_timed(row, row->group.longest);
}

static struct cell share_cell(const struct row *row)
{
    return row->group.timed_events > 0
               ? cell_percent((double)row->group.time, (double)row->summary->total.time)
               : cell_none();
}

static struct cell start_cell(const struct row *row)
{
    return row->has_start ? cell_ticks(row->profile, row->start) : cell_none();
}

static struct cell events_cell(const struct row *row)
{
    return cell_count(row->group.events);
}

static struct cell events_per_frame_cell(const struct row *row)
{
    return cell_count_per_frame(row->profile, row->group.events);
}

static struct cell commands_cell(const struct row *row)
{
    return cell_count(row->group.commands);
}

static struct cell marks_cell(const struct row *row)
{
    return cell_marks(row->group.inferred, row->group.incomplete);
}

static struct cell inferred_cell(const struct row *row)
{
    return cell_flag(row->group.inferred);
}

static struct cell incomplete_cell(const struct row *row)
{
    return cell_flag(row->group.incomplete);
}

static struct cell indented_label(const struct row *row)
{
    static char line[2 * MAX_INDENT_LEVELS + 256];
    const struct names *labels = &row->profile->names[DIMENSION_LABEL];
    int depth = 0;
    for (uint32_t label = row->index;
         depth < MAX_INDENT_LEVELS && (label = names_parent(labels, label)) != NAME_NONE;)
        depth++;
    snprintf(line, sizeof(line), "%*s%s", 2 * depth, "", names_text(labels, row->index));
    return cell_text(line);
}

static struct cell name_cell(const struct row *row, enum dimension dimension)
{
    const struct view *view = row->columns->view;
    uint32_t name = row->name[dimension];
    if (view->for_page)
        return cell_count(name);
    if (!(row->named & ROW(dimension)))
        return view_is_text(view) && row->kind == DIMENSION_DRAW ? cell_text("varies")
                                                                 : cell_none();
    if (row->kind != dimension)
        return cell_name(row->profile, dimension, name);
    if (row->columns->indents_labels && name != NAME_NONE)
        return indented_label(row);
    return cell_group_name(row->profile, dimension, name, view->document->format);
}

static struct cell workgroups_cell(const struct row *row)
{
    return cell_name(row->profile, DIMENSION_SIZE, row->name[DIMENSION_SIZE]);
}

static struct cell frame_time_cell(const struct row *row)
{
    return row->frame ? cell_ticks(row->profile, row->frame->end - row->frame->start) : cell_none();
}

static struct cell bound_cell(const struct row *row)
{
    return cell_text(row->frame ? frame_bound_word(row->frame->bound) : NULL);
}

static struct cell gpu_wait_cell(const struct row *row)
{
    return row->frame && row->profile->cpu.has_calls
               ? cell_ticks(row->profile, row->frame->gpu_wait)
               : cell_none();
}

static struct cell present_wait_cell(const struct row *row)
{
    return row->frame && row->profile->cpu.has_calls
               ? cell_ticks(row->profile, row->frame->present_wait)
               : cell_none();
}

/* The mean over the pass's executions that were counted. */
static struct cell vertices_cell(const struct row *row)
{
    const struct pass_invocations *sum = &row->profile->pass_invocations[row->index];
    return sum->run_count ? cell_real(sum->vertices / sum->run_count, 0) : cell_none();
}

static struct cell pixels_cell(const struct row *row)
{
    const struct pass_invocations *sum = &row->profile->pass_invocations[row->index];
    return sum->run_count ? cell_real(sum->pixels / sum->run_count, 0) : cell_none();
}

static struct cell waves_cell(const struct row *row)
{
    return cell_count(row->work->waves);
}

static struct cell wave_cycles_cell(const struct row *row)
{
    return cell_count(row->work->wave_cycles);
}

static struct cell in_flight_cell(const struct row *row)
{
    return cell_waves_in_flight(row->work, row->group.time);
}

static struct cell occupancy_cell(const struct row *row)
{
    return cell_occupancy(row->profile, row->work, row->group.time);
}

static struct cell mix_cell(const struct row *row)
{
    return cell_instruction_mix(row->work);
}

static struct cell traced_waves_cell(const struct row *row)
{
    return cell_count(row->work->traced_waves);
}

static struct cell instructions_cell(const struct row *row)
{
    uint64_t count = analysis_work_instructions(row->work);
    return count > 0 ? cell_count(count) : cell_none();
}

static struct cell category_cell(const struct row *row, size_t category)
{
    return row->work && analysis_work_instructions(row->work) > 0
               ? cell_count(row->work->instructions[category])
               : cell_none();
}

static struct cell rough_cell(const struct row *row)
{
    return row->counters.sums.sampled_time > 0
               ? cell_flag(counter_group_is_rough(row->profile, &row->counters))
               : cell_none();
}

static struct cell rough_mark_cell(const struct row *row)
{
    return cell_text(counter_group_is_rough(row->profile, &row->counters) ? ROUGH_MARK : NULL);
}

/* Where people see a row's time per frame, they see its amounts per frame too. */
static struct cell counter_cell(const struct row *row, enum rgp_counter counter)
{
    const struct view *view = row->columns->view;
    size_t frames = row->profile->names[DIMENSION_FRAME].list.count;
    bool is_per_frame = (view->for_page || view_is_text(view)) && frames > 1 &&
                        !splits_frames(view) && row->kind < DIMENSION_COUNT &&
                        row->kind != DIMENSION_FRAME;
    return cell_counter(row->profile, &row->counters.sums, counter, is_per_frame ? frames : 1);
}

static struct cell after_cell(const struct row *row)
{
    return cell_count(
        row->profile->events.items[row->summary->gaps.items[row->index].after].number);
}

static struct cell before_cell(const struct row *row)
{
    return cell_count(
        row->profile->events.items[row->summary->gaps.items[row->index].before].number);
}

static struct cell barriers_cell(const struct row *row)
{
    return cell_count(row->summary->gaps.items[row->index].barriers);
}

static struct cell layer_cell(const struct row *row)
{
    const struct summary_gap *gap = &row->summary->gaps.items[row->index];
    const struct cpu_timeline *cpu = &row->profile->cpu;
    return cpu->holds.count ? cell_ticks(row->profile, cpu_timeline_held(cpu, gap->start, gap->end))
                            : cell_none();
}

static struct cell internal_cell(const struct row *row)
{
    return cell_flag(row->profile->barriers.items[row->index].internal);
}

static struct cell transitions_cell(const struct row *row)
{
    return cell_count(row->profile->barriers.items[row->index].layout_transitions);
}

/* Sets of the kinds of row. */
#define GROUPS (ROW(DIMENSION_COUNT) - 1)
#define FRAME ROW(DIMENSION_FRAME)
#define REPEATING (GROUPS & ~FRAME)
#define WORK (GROUPS | ROW(ROWS_EVENT))
#define COMMANDS (ROW(ROWS_EVENT) | ROW(DIMENSION_DRAW))
#define FITTED_GROUPS (ROW(DIMENSION_LABEL) | ROW(DIMENSION_PIPELINE) | ROW(DIMENSION_TYPE))
#define PLACED (ROW(ROWS_EVENT) | ROW(ROWS_BARRIER) | ROW(ROWS_GAP))

enum column_flag {
    /* The column exists only if all of these that it has are met. */
    TRACE = 1 << 0,
    TIMING = 1 << 1,
    FRAMED = 1 << 2,    /* the capture numbers its frames */
    PEOPLE = 1 << 3,    /* text and the page */
    DATA = 1 << 4,      /* CSV and JSON */
    MIXED = 1 << 5,     /* the table has several kinds of row */
    CORRECTED = 1 << 6, /* the cost of timestamps was taken out */
    FITTED = 1 << 7,
    COUNTERS = 1 << 8,     /* the view shows the cache counters */
    WAVES = 1 << 9,        /* it is a trace, and the counters did not take the waves' place */
    INVOCATIONS = 1 << 10, /* some pass's were counted */
    CONDITIONS = (1 << 11) - 1,

    IS_TIME = 1 << 11,   /* its key gets a unit */
    IS_NAME = 1 << 12,   /* it shows the name in `dimension`, and has no function */
    TOTAL = 1 << 13,     /* text has a column per frame in its place, where there are several */
    PER_FRAME = 1 << 14, /* that column */
    IF_MERGED = 1 << 15, /* people see it only if rows merge commands */
    IF_VARIED = 1 << 16, /* people see it only if `dimension` has several names */
    /* In CSV and JSON it comes after the columns of the first release, which keep their places. */
    ADDED = 1 << 17,
    IS_COUNTER = 1 << 18, /* it shows `counter`, which also gives its key and heading */
};

struct column_definition {
    const char *key, *heading; /* no heading: people do not see it */
    unsigned kinds, flags;
    struct cell (*cell)(const struct row *row);
    enum dimension dimension;
    enum rgp_counter counter;
};

#define COLUMN(key_, heading_, kinds_, flags_, cell_)                                              \
    {                                                                                              \
        .key = (key_), .heading = (heading_), .kinds = (kinds_), .flags = (flags_),                \
        .cell = (cell_)                                                                            \
    }
#define NAME_COLUMN(key_, dimension_, kinds_, flags_)                                              \
    {                                                                                              \
        .key = (key_), .heading = (key_), .kinds = ROW(dimension_) | (kinds_),                     \
        .flags = IS_NAME | (flags_), .dimension = (dimension_)                                     \
    }
#define COUNTER_COLUMN(counter_, flags_)                                                           \
    {                                                                                              \
        .kinds = WORK, .flags = IS_COUNTER | COUNTERS | ADDED | (flags_),                          \
        .counter = RGP_COUNTER_##counter_                                                          \
    }

/* In the order of the columns. The time and the names come first, to fit a narrow terminal. */
static const struct column_definition definitions[] = {
    COLUMN("kind", NULL, WORK | PLACED, MIXED, kind_cell),
    COLUMN("event", "event", ROW(ROWS_EVENT), 0, event_cell),
    NAME_COLUMN("frame", DIMENSION_FRAME, PLACED, TIMING | IF_VARIED),
    NAME_COLUMN("frame", DIMENSION_FRAME, PLACED, TRACE | FRAMED | IF_VARIED | ADDED),
    COLUMN("frame_time", "frame time", FRAME, IS_TIME | ADDED, frame_time_cell),
    COLUMN("bound", "bound", FRAME, ADDED, bound_cell),
    COLUMN("time", "time", WORK | PLACED, IS_TIME | TOTAL, time_cell),
    COLUMN("share_percent", "share %", WORK, 0, share_cell),
    COLUMN("time_per_frame", "per frame", REPEATING, TIMING | IS_TIME | PER_FRAME, per_frame_cell),
    COLUMN("time_per_frame", "per frame", REPEATING, TRACE | FRAMED | IS_TIME | PER_FRAME | ADDED,
           per_frame_cell),
    COLUMN("uncertainty", "+/-", FITTED_GROUPS, FITTED | IS_TIME | TOTAL | ADDED, uncertainty_cell),
    COLUMN("uncertainty_per_frame", "+/-", FITTED_GROUPS, FITTED | PEOPLE | IS_TIME | PER_FRAME,
           uncertainty_per_frame_cell),
    COLUMN("measured_time", "measured", WORK, CORRECTED | IS_TIME | TOTAL | ADDED, measured_cell),
    COLUMN("measured_time_per_frame", "measured", REPEATING,
           CORRECTED | PEOPLE | IS_TIME | PER_FRAME, measured_per_frame_cell),
    COLUMN("self_time", "self", ROW(DIMENSION_LABEL), IS_TIME | TOTAL | ADDED, self_time_cell),
    COLUMN("self_time_per_frame", "self", ROW(DIMENSION_LABEL), PEOPLE | IS_TIME | PER_FRAME,
           self_per_frame_cell),
    COLUMN("gpu_wait", "waits for GPU", FRAME, IS_TIME | ADDED, gpu_wait_cell),
    COLUMN("present_wait", "for display", FRAME, IS_TIME | ADDED, present_wait_cell),
    COLUMN("marks", "note", WORK | ROW(ROWS_GAP), PEOPLE, marks_cell),
    NAME_COLUMN("queue", DIMENSION_QUEUE, PLACED | COMMANDS, IF_VARIED),
    NAME_COLUMN("pass", DIMENSION_PASS, COMMANDS, ADDED),
    NAME_COLUMN("type", DIMENSION_TYPE, COMMANDS, 0),
    NAME_COLUMN("pipeline", DIMENSION_PIPELINE, COMMANDS, 0),
    NAME_COLUMN("size", DIMENSION_SIZE, COMMANDS, ADDED),
    NAME_COLUMN("shaders", DIMENSION_SHADERS, COMMANDS, ADDED),
    NAME_COLUMN("label", DIMENSION_LABEL, PLACED | COMMANDS, 0),
    COLUMN("start", "start", PLACED, IS_TIME, start_cell),
    COLUMN("events", "events", GROUPS, TOTAL, events_cell),
    COLUMN("events_per_frame", "events", REPEATING, PEOPLE | PER_FRAME, events_per_frame_cell),
    COLUMN("commands", "commands", WORK, TIMING | IF_MERGED, commands_cell),
    COLUMN("longest", "longest", GROUPS, IS_TIME, longest_cell),
    COLUMN("vertex_invocations", "vertices", ROW(DIMENSION_PASS), INVOCATIONS | ADDED,
           vertices_cell),
    COLUMN("pixel_invocations", "pixels", ROW(DIMENSION_PASS), INVOCATIONS | ADDED, pixels_cell),
    COLUMN("workgroups", NULL, ROW(ROWS_EVENT), TRACE | DATA, workgroups_cell),
    COLUMN("waves", "waves", WORK, WAVES, waves_cell),
    COLUMN("wave_cycles", NULL, WORK, TRACE | DATA, wave_cycles_cell),
    COLUMN("waves_in_flight", "in flight", WORK, WAVES, in_flight_cell),
    COLUMN("occupancy_percent", "occupancy %", WORK, WAVES, occupancy_cell),
    COLUMN("mix", "instruction mix", WORK, WAVES | PEOPLE, mix_cell),
    COLUMN("after_event", "after event", ROW(ROWS_GAP), 0, after_cell),
    COLUMN("before_event", "before event", ROW(ROWS_GAP), 0, before_cell),
    COLUMN("barriers", "barriers", ROW(ROWS_GAP), TRACE, barriers_cell),
    COLUMN("layer_idle", "the layer's", ROW(ROWS_GAP), TRACE | IS_TIME | ADDED, layer_cell),
    COLUMN("internal", "driver's own", ROW(ROWS_BARRIER), TRACE, internal_cell),
    COLUMN("layout_transitions", "transitions", ROW(ROWS_BARRIER), TRACE, transitions_cell),
    COLUMN("inferred", NULL, WORK | ROW(ROWS_GAP), DATA, inferred_cell),
    COLUMN("incomplete", NULL, WORK, DATA, incomplete_cell),
    COLUMN("traced_waves", NULL, WORK, TRACE | DATA, traced_waves_cell),
    COLUMN("counter_marks", "rough", WORK, COUNTERS | PEOPLE, rough_mark_cell),
    COLUMN("counters_rough", NULL, WORK, COUNTERS | DATA | ADDED, rough_cell),
    COUNTER_COLUMN(INSTRUCTION_CACHE_HIT, 0),
    COUNTER_COLUMN(SCALAR_CACHE_HIT, 0),
    COUNTER_COLUMN(L0_CACHE_HIT, 0),
    COUNTER_COLUMN(L1_CACHE_HIT, 0),
    COUNTER_COLUMN(L2_CACHE_HIT, 0),
    COUNTER_COLUMN(FETCHED, 0),
    COUNTER_COLUMN(WRITTEN, 0),
    COUNTER_COLUMN(LDS_BANK_CONFLICT, 0),
    COUNTER_COLUMN(MEMORY_UNIT_BUSY, 0),
    COUNTER_COLUMN(MEMORY_UNIT_STALLED, 0),
    COUNTER_COLUMN(WRITE_UNIT_STALLED, DATA),
    COUNTER_COLUMN(VIDEO_MEMORY, DATA),
    COUNTER_COLUMN(PCIE, DATA),
    COUNTER_COLUMN(RAY_BOX_TESTS, DATA),
    COUNTER_COLUMN(RAY_TRIANGLE_TESTS, DATA),
    /* A column for each category of instruction follows this one. */
    COLUMN("instructions", NULL, WORK, TRACE | DATA, instructions_cell),
};
static_assert(ARRAY_LENGTH(definitions) + SQTT_CATEGORY_COUNT <= TABLE_MAX_COLUMNS,
              "too many columns");

static unsigned kinds_of(const struct view *view, const struct column_definition *definition)
{
    bool is_key = definition->flags & IS_NAME && view->combined & ROW(definition->dimension);
    return definition->kinds | (is_key ? ROW(DIMENSION_COMBINED) : 0);
}

static bool is_for_people(const struct view *view, const struct column_definition *definition,
                          unsigned kinds)
{
    const struct summary *summary = view->summary;
    const struct names *names = summary->profile->names;
    bool has_frames = names[DIMENSION_FRAME].list.count > 1 && !splits_frames(view);
    if (definition->flags & PER_FRAME)
        return has_frames;
    if (definition->flags & TOTAL)
        return !has_frames || !(kinds & REPEATING);
    if (definition->flags & IF_MERGED)
        return summary->total.commands > summary->total.events;
    return !(definition->flags & IF_VARIED) || names[definition->dimension].list.count > 1 ||
           kinds & (ROW(definition->dimension) | ROW(DIMENSION_COMBINED));
}

/* People see each time in its own unit. Cycles are plain numbers, so there the heading says so. */
static void add_column(struct columns *columns, const struct column_definition *definition,
                       unsigned kinds)
{
    const struct view *view = columns->view;
    const struct profile *profile = view->summary->profile;
    struct column column = {
        .key = definition->key,
        .heading = is_for_people(view, definition, kinds) ? definition->heading : NULL,
    };
    if (definition->flags & IS_COUNTER) {
        column.key = rgp_counter_infos[definition->counter].key;
        column.heading = counter_texts[definition->counter].heading;
    }
    if (definition->flags & IS_TIME) {
        char *key = columns->keys[columns->count][0], *heading = columns->keys[columns->count][1];
        snprintf(key, sizeof(**columns->keys), "%s_%s", column.key, BY_UNIT(profile, ""));
        column.key = key;
        if (column.heading && profile->ticks_per_us == 0) {
            snprintf(heading, sizeof(**columns->keys), "%s, %s", column.heading,
                     BY_UNIT(profile, ""));
            column.heading = heading;
        }
    }
    columns->headings[columns->count] = column;
    columns->definitions[columns->count++] = definition;

    for (size_t i = 0; definition->cell == instructions_cell && i < SQTT_CATEGORY_COUNT; i++) {
        columns->headings[columns->count] =
            (struct column){.key = sqtt_category_name((enum sqtt_category)i)};
        columns->definitions[columns->count++] = definition;
    }
}

static void take_names(struct row *row, const struct profile_event *event, unsigned dimensions)
{
    memcpy(row->name, event->name, sizeof(row->name));
    row->named = dimensions;
}

static void describe_group(struct row *row)
{
    row->group = row->summary->groups[row->kind][row->index];
    row->work = row->profile->trace ? &row->summary->work[row->kind][row->index] : NULL;
    if (view_shows_counters(row->columns->view))
        row->counters = row->columns->view->counters->by_name[row->kind][row->index];
    if (row->kind == DIMENSION_DRAW || row->kind == DIMENSION_COMBINED) {
        take_names(row, &row->profile->events.items[row->group.first_event], ~row->group.varying);
        return;
    }
    row->name[row->kind] = row->index;
    row->named = ROW(row->kind);
    if (row->kind == DIMENSION_FRAME)
        row->frame = profile_cpu_frame(row->profile, row->index);
}

static void describe_event(struct row *row)
{
    const struct profile_event *event = &row->profile->events.items[row->index];
    row->group = summary_group_of(event);
    row->work = profile_event_work(row->profile, row->index);
    if (view_shows_counters(row->columns->view))
        row->counters = counter_group_of_event(row->profile, row->index);
    row->has_start = event->timed || row->profile->trace;
    row->start = event->start;
    take_names(row, event, GROUPS);
}

static void describe_interval(struct row *row, int64_t start, int64_t end)
{
    row->group = (struct summary_group){.time = end - start, .timed_events = 1};
    row->has_start = true;
    row->start = start;
}

static void describe_barrier(struct row *row)
{
    const struct profile_barrier *barrier = &row->profile->barriers.items[row->index];
    describe_interval(row, barrier->start, barrier->end);
    row->name[DIMENSION_QUEUE] = barrier->queue;
    row->name[DIMENSION_LABEL] = barrier->label;
    row->named = ROW(DIMENSION_QUEUE) | ROW(DIMENSION_LABEL);
}

/* A gap takes the names of the event that ends it. */
static void describe_gap(struct row *row)
{
    const struct summary_gap *gap = &row->summary->gaps.items[row->index];
    const struct profile_event *events = row->profile->events.items;
    describe_interval(row, gap->start, gap->end);
    row->group.inferred = events[gap->before].inferred || events[gap->after].inferred;
    take_names(row, &events[gap->before], GROUPS);
}

static void fill_row(const void *context, size_t index, struct cell *cells)
{
    const struct columns *columns = context;
    struct row row = {
        .columns = columns,
        .summary = columns->view->summary,
        .profile = columns->view->summary->profile,
        .kind = columns->rows ? columns->rows[index].group : columns->kind,
        .index = columns->rows ? columns->rows[index].index : (uint32_t)index,
    };
    if (row.kind == ROWS_EVENT)
        describe_event(&row);
    else if (row.kind == ROWS_BARRIER)
        describe_barrier(&row);
    else if (row.kind == ROWS_GAP)
        describe_gap(&row);
    else
        describe_group(&row);

    for (size_t i = 0, category = 0; i < columns->count; i++) {
        const struct column_definition *definition = columns->definitions[i];
        if (!(kinds_of(columns->view, definition) & ROW(row.kind)))
            continue;
        if (definition->flags & IS_NAME)
            cells[i] = name_cell(&row, definition->dimension);
        else if (definition->flags & IS_COUNTER)
            cells[i] = counter_cell(&row, definition->counter);
        else if (i > 0 && definition == columns->definitions[i - 1])
            cells[i] = category_cell(&row, category++);
        else
            cells[i] = definition->cell(&row);
    }
}

struct table columns_table(struct columns *columns, const struct view *view, unsigned kinds,
                           const struct order_entry *rows, size_t row_count)
{
    const struct profile *profile = view->summary->profile;
    bool for_people = view->for_page || view_is_text(view);
    unsigned met = (profile->trace ? TRACE : TIMING) | (for_people ? PEOPLE : DATA) |
                   (profile->names[DIMENSION_FRAME].list.count ? FRAMED : 0) |
                   (kinds & (kinds - 1) ? MIXED : 0) |
                   (profile->pass_invocations ? INVOCATIONS : 0) |
                   (view_shows_counters(view) ? COUNTERS : 0) |
                   (profile->trace && !(view->with_counters && view_is_text(view)) ? WAVES : 0) |
                   (profile->correction.kind != CORRECTION_NONE ? CORRECTED : 0) |
                   (profile->correction.kind == CORRECTION_FITTED ? FITTED : 0);
    *columns = (struct columns){.view = view, .rows = rows, .kind = (unsigned)__builtin_ctz(kinds)};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < ARRAY_LENGTH(definitions); i++) {
            const struct column_definition *definition = &definitions[i];
            bool is_late = !for_people && definition->flags & ADDED;
            if (is_late == round && kinds_of(view, definition) & kinds &&
                !(definition->flags & CONDITIONS & ~met))
                add_column(columns, definition, kinds);
        }
    }
    return (struct table){
        .columns = columns->headings,
        .column_count = columns->count,
        .row_count = row_count,
        .fill_row = fill_row,
        .context = columns,
        .in_csv = true,
        .compact = view->for_page,
    };
}
