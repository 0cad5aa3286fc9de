/* SPDX-License-Identifier: MIT */
#include "present/columns.h"

#include <assert.h>
#include <inttypes.h>

#include "present/cells.h"

/* Where a column appears: in these kinds of row... */
#define ROW(kind) (1u << (kind))
#define GROUPS (ROW(DIMENSION_COUNT) - 1)
#define WORK (GROUPS | ROW(ROWS_EVENT))
#define PLACED (ROW(ROWS_EVENT) | ROW(ROWS_BARRIER) | ROW(ROWS_GAP))
/* ...but only under these conditions. */
enum condition {
    TRACE = 1 << 0,
    TIMING = 1 << 1,
    TEXT = 1 << 2,
    DATA = 1 << 3,
    MIXED = 1 << 4, /* the table has several kinds of row */
};

/* In the order of the columns. The time and the names come first, to fit a narrow terminal. */
enum content {
    KIND,
    EVENT,
    FRAME,
    TIME,
    SHARE,
    PER_FRAME,
    MARKS,
    QUEUE,
    TYPE,
    PIPELINE,
    LABEL,
    START,
    EVENTS,
    COMMANDS,
    LONGEST,
    WORKGROUPS,
    WAVES,
    WAVE_CYCLES,
    WAVES_IN_FLIGHT,
    OCCUPANCY,
    MIX,
    AFTER,
    BEFORE,
    BARRIERS,
    INTERNAL,
    TRANSITIONS,
    INFERRED,
    INCOMPLETE,
    TRACED_WAVES,
    INSTRUCTIONS,
    CATEGORY, /* the first of them */
};
static_assert(CATEGORY + SQTT_CATEGORY_COUNT <= TABLE_MAX_COLUMNS, "too many columns");

struct definition {
    struct column column;
    unsigned kinds, conditions;
};

/* Whether people need the column: not where all rows are alike. */
static const char *if_several(const struct profile *profile, enum dimension dimension,
                              const char *heading)
{
    return profile->names[dimension].list.count > 1 ? heading : NULL;
}

void columns_init(struct columns *columns, const struct view *view, unsigned kinds,
                  const struct order_entry *rows)
{
    const struct profile *p = view->summary->profile;
    const struct summary_group *total = &view->summary->total;
    const char *frame = kinds & GROUPS ? "frame" : if_several(p, DIMENSION_FRAME, "frame");
    const char *queue = kinds & GROUPS ? "queue" : if_several(p, DIMENSION_QUEUE, "queue");
    const char *per_frame = if_several(p, DIMENSION_FRAME, "us/frame");
    const char *commands = total->commands > total->events ? "commands" : NULL;
    const struct definition definitions[] = {
        [KIND] = {{"kind"}, ROWS_ALL, MIXED},
        [EVENT] = {{"event", "event"}, ROW(ROWS_EVENT)},
        [FRAME] = {{"frame", frame}, PLACED | ROW(DIMENSION_FRAME), TIMING},
        [TIME] = {{BY_UNIT(p, "time_"), BY_UNIT(p, "")}, ROWS_ALL},
        [SHARE] = {{"share_percent", "share %"}, WORK},
        [PER_FRAME] = {{"time_per_frame_us", per_frame}, GROUPS & ~ROW(DIMENSION_FRAME), TIMING},
        [START] = {{BY_UNIT(p, "start_"), "start"}, PLACED},
        [EVENTS] = {{"events", "events"}, GROUPS},
        [COMMANDS] = {{"commands", commands}, WORK, TIMING},
        [LONGEST] = {{BY_UNIT(p, "longest_"), "longest"}, GROUPS},
        [WAVES] = {{"waves", "waves"}, WORK, TRACE},
        [WAVE_CYCLES] = {{"wave_cycles"}, WORK, TRACE | DATA},
        [WAVES_IN_FLIGHT] = {{"waves_in_flight", "in flight"}, WORK, TRACE},
        [OCCUPANCY] = {{"occupancy_percent", "occupancy %"}, WORK, TRACE},
        [MIX] = {{"mix", "instruction mix"}, WORK, TRACE | TEXT},
        [AFTER] = {{"after_event", "after event"}, ROW(ROWS_GAP)},
        [BEFORE] = {{"before_event", "before event"}, ROW(ROWS_GAP)},
        [BARRIERS] = {{"barriers", "barriers"}, ROW(ROWS_GAP), TRACE},
        [INTERNAL] = {{"internal", "driver's own"}, ROW(ROWS_BARRIER), TRACE},
        [TRANSITIONS] = {{"layout_transitions", "transitions"}, ROW(ROWS_BARRIER), TRACE},
        [MARKS] = {{"marks", "note"}, WORK | ROW(ROWS_GAP), TEXT},
        [QUEUE] = {{"queue", queue}, PLACED | ROW(DIMENSION_QUEUE)},
        [TYPE] = {{"type", "type"}, ROW(ROWS_EVENT) | ROW(DIMENSION_TYPE)},
        [WORKGROUPS] = {{"workgroups", "workgroups"}, ROW(ROWS_EVENT), TRACE},
        [PIPELINE] = {{"pipeline", "pipeline"}, ROW(ROWS_EVENT) | ROW(DIMENSION_PIPELINE)},
        [LABEL] = {{"label", "label"}, PLACED | ROW(DIMENSION_LABEL)},
        [INFERRED] = {{"inferred"}, WORK | ROW(ROWS_GAP), DATA},
        [INCOMPLETE] = {{"incomplete"}, WORK, DATA},
        [TRACED_WAVES] = {{"traced_waves"}, WORK, TRACE | DATA},
        [INSTRUCTIONS] = {{"instructions"}, WORK, TRACE | DATA},
    };

    bool for_people = view->for_page || view->document->format == FORMAT_TEXT;
    unsigned met = (p->trace ? TRACE : TIMING) | (for_people ? TEXT : DATA) |
                   (kinds & (kinds - 1) ? MIXED : 0);
    *columns = (struct columns){.view = view, .rows = rows};
    for (unsigned content = 0; content < CATEGORY + SQTT_CATEGORY_COUNT; content++) {
        struct definition definition = definitions[content < CATEGORY ? content : INSTRUCTIONS];
        if (content >= CATEGORY)
            definition.column.key = sqtt_category_name(content - CATEGORY);
        if ((definition.kinds & kinds) && !(definition.conditions & ~met)) {
            columns->headings[columns->count] = definition.column;
            columns->contents[columns->count++] = (unsigned char)content;
        }
    }
}

static const enum content name_contents[DIMENSION_COUNT] = {
    [DIMENSION_PIPELINE] = PIPELINE, [DIMENSION_LABEL] = LABEL, [DIMENSION_TYPE] = TYPE,
    [DIMENSION_QUEUE] = QUEUE,       [DIMENSION_FRAME] = FRAME,
};

static void fill_name(const struct view *view, enum dimension dimension, uint32_t name,
                      struct cell *all)
{
    all[name_contents[dimension]] =
        view->for_page ? cell_count(name) : cell_name(view->summary->profile, dimension, name);
}

static void fill_work(const struct view *view, const struct summary_group *group,
                      const struct analysis_work *work, struct cell *all)
{
    const struct profile *profile = view->summary->profile;
    if (group->timed_events > 0) {
        all[TIME] = cell_ticks(profile, group->time);
        all[SHARE] = cell_percent((double)group->time, (double)view->summary->total.time);
    }
    all[COMMANDS] = cell_count(group->commands);
    all[MARKS] = cell_marks(group->inferred, group->incomplete);
    all[INFERRED] = cell_flag(group->inferred);
    all[INCOMPLETE] = cell_flag(group->incomplete);
    if (!work)
        return;

    all[WAVES] = cell_count(work->waves);
    all[WAVE_CYCLES] = cell_count(work->wave_cycles);
    all[WAVES_IN_FLIGHT] = cell_waves_in_flight(work, group->time);
    all[OCCUPANCY] = cell_occupancy(profile, work, group->time);
    all[MIX] = cell_instruction_mix(work);
    all[TRACED_WAVES] = cell_count(work->traced_waves);
    if (analysis_work_instructions(work) == 0)
        return;
    all[INSTRUCTIONS] = cell_count(analysis_work_instructions(work));
    for (size_t i = 0; i < SQTT_CATEGORY_COUNT; i++)
        all[CATEGORY + i] = cell_count(work->instructions[i]);
}

static void fill_group(const struct view *view, enum dimension dimension, uint32_t name,
                       struct cell *all)
{
    const struct summary *summary = view->summary;
    const struct profile *profile = summary->profile;
    const struct summary_group *group = &summary->groups[dimension][name];
    all[name_contents[dimension]] =
        view->for_page ? cell_count(name)
                       : cell_group_name(profile, dimension, name, view->document->format);
    fill_work(view, group, profile->trace ? &summary->work[dimension][name] : NULL, all);
    all[EVENTS] = cell_count(group->events);
    if (group->timed_events == 0)
        return;
    all[LONGEST] = cell_ticks(profile, group->longest);
    if (dimension != DIMENSION_FRAME)
        all[PER_FRAME] = cell_per_frame(profile, group->time);
}

static void fill_event(const struct view *view, uint32_t index, struct cell *all)
{
    const struct profile *profile = view->summary->profile;
    const struct profile_event *event = &profile->events.items[index];
    struct summary_group alone = summary_group_of(event);
    fill_work(view, &alone, profile_event_work(profile, index), all);
    all[EVENT] = cell_count(index);
    if (event->timed || profile->trace)
        all[START] = cell_ticks(profile, event->start);
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++)
        fill_name(view, dimension, event->name[dimension], all);
    if (profile->trace && profile->trace->events.items[index].has_groups) {
        const uint32_t *size = profile->trace->events.items[index].groups;
        all[WORKGROUPS] =
            cell_printf("%" PRIu32 "x%" PRIu32 "x%" PRIu32, size[0], size[1], size[2]);
    }
}

static void fill_barrier(const struct view *view, uint32_t index, struct cell *all)
{
    const struct profile *profile = view->summary->profile;
    const struct profile_barrier *barrier = &profile->barriers.items[index];
    all[START] = cell_ticks(profile, barrier->start);
    all[TIME] = cell_ticks(profile, barrier->end - barrier->start);
    all[INTERNAL] = cell_flag(barrier->internal);
    all[TRANSITIONS] = cell_count(barrier->layout_transitions);
    fill_name(view, DIMENSION_QUEUE, barrier->queue, all);
    fill_name(view, DIMENSION_LABEL, barrier->label, all);
}

/* A gap takes the names of the event that ends it. */
static void fill_gap(const struct view *view, uint32_t index, struct cell *all)
{
    const struct profile *profile = view->summary->profile;
    const struct summary_gap *gap = &view->summary->gaps.items[index];
    const struct profile_event *next = &profile->events.items[gap->before];
    bool inferred = next->inferred || profile->events.items[gap->after].inferred;
    all[START] = cell_ticks(profile, gap->start);
    all[TIME] = cell_ticks(profile, gap->end - gap->start);
    all[AFTER] = cell_count(gap->after);
    all[BEFORE] = cell_count(gap->before);
    all[BARRIERS] = cell_count(gap->barriers);
    all[MARKS] = cell_marks(inferred, false);
    all[INFERRED] = cell_flag(inferred);
    fill_name(view, DIMENSION_FRAME, next->name[DIMENSION_FRAME], all);
    fill_name(view, DIMENSION_QUEUE, next->name[DIMENSION_QUEUE], all);
    fill_name(view, DIMENSION_LABEL, next->name[DIMENSION_LABEL], all);
}

void columns_fill_row(const void *context, size_t row, struct cell *cells)
{
    const struct columns *columns = context;
    const struct order_entry *entry = &columns->rows[row];
    struct cell all[CATEGORY + SQTT_CATEGORY_COUNT];
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        all[i].type = CELL_NONE;

    all[KIND] = cell_text(view_kinds[entry->group].word);
    if (entry->group == ROWS_EVENT)
        fill_event(columns->view, entry->index, all);
    else if (entry->group == ROWS_BARRIER)
        fill_barrier(columns->view, entry->index, all);
    else if (entry->group == ROWS_GAP)
        fill_gap(columns->view, entry->index, all);
    else
        fill_group(columns->view, entry->group, entry->index, all);

    for (size_t i = 0; i < columns->count; i++)
        cells[i] = all[columns->contents[i]];
}
