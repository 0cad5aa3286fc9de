/* SPDX-License-Identifier: MIT */
#include "present/view.h"

#include <stdlib.h>
#include <sys/param.h>

#include "present/answer.h"
#include "present/cells.h"
#include "present/columns.h"
#include "present/counters.h"
#include "present/cpu_tables.h"
#include "present/totals.h"

#define KIND(word_, key_, title_) .word = (word_), .key = (key_), .title = (title_)

const struct view_kind view_kinds[ROWS_KIND_COUNT] = {
    [DIMENSION_LABEL] = {KIND("label", "labels", "Labels")},
    [DIMENSION_PIPELINE] = {KIND("pipeline", "pipelines", "Pipelines")},
    [DIMENSION_TYPE] = {KIND("type", "types", "Command types")},
    [DIMENSION_QUEUE] = {KIND("queue", "queues", "Queues")},
    [DIMENSION_FRAME] = {KIND("frame", "frames", "Frames")},
    [DIMENSION_PASS] = {KIND("pass", "passes", "Passes")},
    [DIMENSION_SIZE] = {KIND("size", "sizes", "Sizes")},
    [DIMENSION_SHADERS] = {KIND("shaders", "shader_sets", "Shaders")},
    [DIMENSION_DRAW] = {KIND("draw", "draws", "Draws and other commands")},
    [DIMENSION_COMBINED] = {KIND("group", "groups", "Groups")},
    [ROWS_EVENT] = {KIND("event", "events", "Events")},
    [ROWS_BARRIER] = {KIND("barrier", "barriers", "Barriers")},
    [ROWS_GAP] = {KIND("gap", "gaps", "Idle gaps")},
    [ROWS_HITCH] = {KIND("hitch", "hitches", "Hitches"), .print = print_hitches},
    [ROWS_CALL] = {KIND("call", "calls", "Calls on the CPU"), .print = print_calls},
    [ROWS_QUEUE_EVENT] = {KIND("queue_event", "queue_events", "Queue events"),
                          .print = print_queue_events},
    [ROWS_STAGE] = {KIND("stage", "shaders", "Shaders")},
    [ROWS_INSTRUCTION] = {KIND("instruction", "instructions", "Instructions")},
    [ROWS_LISTING] = {KIND("listing", "instructions", "Instructions")},
    [ROWS_STATISTIC] = {KIND("statistic", "statistics", "The driver's statistics")},
};

bool view_shows_counters(const struct view *view)
{
    return view->counters && (view->with_counters || !view_is_text(view));
}

static size_t candidate_count(const struct summary *summary, unsigned kind)
{
    const struct profile *profile = summary->profile;
    switch (kind) {
    case ROWS_EVENT:
        return profile->events.count;
    case ROWS_BARRIER:
        return profile->barriers.count;
    case ROWS_GAP:
        return summary->gaps.count;
    default:
        return profile->names[kind].list.count ? names_end(&profile->names[kind]) : 0;
    }
}

static int64_t weigh_group(const struct view *view, enum dimension dimension, uint32_t name)
{
    const struct summary_group *group = &view->summary->groups[dimension][name];
    /* Copies and clears are no pipeline. People find them among the command types. */
    if (name == NAME_NONE &&
        (group->events == 0 || (dimension == DIMENSION_PIPELINE && view_is_text(view))))
        return VIEW_NO_ROW;
    const struct cpu_frame *frame =
        dimension == DIMENSION_FRAME ? profile_cpu_frame(view->summary->profile, name) : NULL;
    return frame ? frame->end - frame->start : group->time;
}

static int64_t weigh_row(const void *context, size_t i)
{
    const struct columns *columns = context;
    const struct summary *summary = columns->view->summary;
    const struct profile *profile = summary->profile;
    switch (columns->kind) {
    case ROWS_EVENT:
        return summary_group_of(&profile->events.items[i]).time;
    case ROWS_BARRIER:
        return profile->barriers.items[i].end - profile->barriers.items[i].start;
    case ROWS_GAP:
        return summary->gaps.items[i].end - summary->gaps.items[i].start;
    default:
        return weigh_group(columns->view, columns->kind, (uint32_t)i);
    }
}

/* Appends a table's top rows to `rows`, and says how many pass the filter. */
static bool choose_rows(const struct view *view, unsigned kind, const struct table *table,
                        int64_t (*weigh)(const void *, size_t), struct order *rows, size_t *total)
{
    size_t first = rows->count;
    *total = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        int64_t weight = weigh ? weigh(table->context, i) : 0;
        if (weight != VIEW_NO_ROW &&
            (!view->filter || table_row_contains(table, i, view->filter))) {
            ++*total;
            if (!order_add(rows, kind, view->in_file_order ? 0 : -weight, i))
                return false;
        }
        /* Dropping rows on the way keeps the sort short. */
        size_t count = rows->count - first;
        if (count > 0 && (i + 1 == table->row_count || count / 2 >= MAX(view->top, 1024))) {
            order_sort(&(struct order){.items = rows->items + first, .count = count});
            rows->count = first + MIN(count, view->top);
        }
    }
    *view->shortened |= *total > view->top;
    if (*total == 0 && view->kinds == ROW(kind))
        message("%s has no %s%s", view->path, view_kinds[kind].key,
                view->filter ? " that match --filter" : "");
    return true;
}

void view_title(char title[VIEW_TITLE_SIZE], const char *subject, size_t shown, size_t total)
{
    if (shown < total)
        snprintf(title, VIEW_TITLE_SIZE, "%s, top %zu of %zu", subject, shown, total);
    else
        snprintf(title, VIEW_TITLE_SIZE, "%s", subject);
}

void view_warn_of_top(const struct document *document, size_t top)
{
    if (document->format != FORMAT_TEXT)
        message("these are the top %zu rows of each kind; --top all prints every row", top);
}

/* An overview leaves out a table that would only repeat the totals or another table. */
static bool is_worth_printing(const struct view *view, unsigned kind, size_t total)
{
    if (!view->is_overview || !view_is_text(view))
        return true;
    bool has_frames = view->summary->profile->names[DIMENSION_FRAME].list.count > 1;
    switch (kind) {
    case DIMENSION_TYPE:
    case DIMENSION_QUEUE:
    case DIMENSION_FRAME:
        return total > 1;
    case DIMENSION_DRAW:
        return has_frames;
    case ROWS_EVENT:
        return !has_frames;
    default:
        return true;
    }
}

static void print_titled(const struct view *view, unsigned kind, struct table table, size_t total)
{
    char title[VIEW_TITLE_SIZE];
    view_title(title, view_kinds[kind].title, table.row_count, total);
    table.key = view_kinds[kind].key;
    table.title = title;
    table.in_csv = true;
    table.compact = view->for_page;
    if (is_worth_printing(view, kind, total))
        document_table(view->document, &table);
}

struct chosen_rows {
    const struct table *table;
    struct order rows;
};

static void fill_chosen_row(const void *context, size_t row, struct cell *cells)
{
    const struct chosen_rows *chosen = context;
    chosen->table->fill_row(chosen->table->context, chosen->rows.items[row].index, cells);
}

int view_print_table(const struct view *view, unsigned kind, const struct table *table,
                     int64_t (*weigh)(const void *context, size_t row), struct error *error)
{
    struct chosen_rows chosen = {.table = table};
    size_t total;
    bool done = choose_rows(view, kind, table, weigh, &chosen.rows, &total);
    struct table shown = *table;
    shown.row_count = chosen.rows.count;
    shown.fill_row = fill_chosen_row;
    shown.context = &chosen;
    if (done)
        print_titled(view, kind, shown, total);
    free(chosen.rows.items);
    return done ? 0 : profile_out_of_memory(error);
}

/* Puts each label after its parent, and keeps the order among siblings. A parent takes at least as
 * long as its children, so it comes before them in `rows`. */
static bool arrange_as_tree(const struct names *labels, struct order *rows)
{
    /* By label: first the rows of its subtree, then where its next child goes. */
    size_t *slots = calloc(names_end(labels), sizeof(*slots)), next_root = 0;
    if (!slots)
        return false;
    for (size_t i = rows->count; i-- > 0;) {
        uint32_t label = rows->items[i].index, parent = names_parent(labels, label);
        slots[label]++;
        if (parent != NAME_NONE)
            slots[parent] += slots[label];
    }
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t label = rows->items[i].index, parent = names_parent(labels, label);
        size_t *next = parent == NAME_NONE ? &next_root : &slots[parent], place = *next;
        *next += slots[label];
        slots[label] = place + 1;
        rows->items[i].key = (int64_t)place;
    }
    order_sort(rows);
    free(slots);
    return true;
}

static bool choose_shared_rows(const struct view *view, unsigned kind, struct order *rows,
                               size_t *total)
{
    struct columns columns;
    struct table all =
        columns_table(&columns, view, ROW(kind), NULL, candidate_count(view->summary, kind));
    return choose_rows(view, kind, &all, weigh_row, rows, total);
}

static int print_table(const struct view *view, unsigned kind, struct error *error)
{
    if (kind >= ROWS_STAGE)
        return view->print_shaders(view, kind, error);
    if (view_kinds[kind].print)
        return view_kinds[kind].print(view, error);
    bool as_tree = kind == DIMENSION_LABEL && view_is_text(view) && !view->filter;
    struct order rows = {0};
    size_t total;
    bool done = choose_shared_rows(view, kind, &rows, &total) &&
                (!as_tree || arrange_as_tree(&view->summary->profile->names[kind], &rows));
    if (done) {
        struct columns columns;
        struct table table = columns_table(&columns, view, ROW(kind), rows.items, rows.count);
        columns.indents_labels = as_tree;
        print_titled(view, kind, table, total);
    }
    free(rows.items);
    return done ? 0 : profile_out_of_memory(error);
}

/* CSV holds one table, so there the kinds of row share it. */
static int print_mixed_table(const struct view *view, struct error *error)
{
    struct order rows = {0};
    bool done = true;
    for (unsigned kind = 0; done && kind < ROWS_KIND_COUNT; kind++) {
        if (view->kinds & ROWS_ALL & ROW(kind))
            done = choose_shared_rows(view, kind, &rows, &(size_t){0});
    }
    if (done) {
        struct columns columns;
        struct table table =
            columns_table(&columns, view, view->kinds & ROWS_ALL, rows.items, rows.count);
        document_table(view->document, &table);
    }
    free(rows.items);
    return done ? 0 : profile_out_of_memory(error);
}

/* The passes say the most of an unlabelled program, so they come first. */
static int print_tables(const struct view *view, struct error *error)
{
    if (view->document->format == FORMAT_CSV && view->kinds & (view->kinds - 1))
        return print_mixed_table(view, error);
    int result = view->kinds & ROW(DIMENSION_PASS) ? print_table(view, DIMENSION_PASS, error) : 0;
    for (unsigned kind = 0; result == 0 && kind < ROWS_KIND_COUNT; kind++) {
        if (kind != DIMENSION_PASS && view->kinds & ROW(kind))
            result = print_table(view, kind, error);
    }
    return result;
}

static int print_notes(const struct view *view, struct error *error)
{
    const struct summary *summary = view->summary;
    const struct profile *profile = summary->profile;
    const char **notes = calloc(profile->notes.count + 7, sizeof(*notes));
    if (!notes)
        return profile_out_of_memory(error);
    size_t count = 0;
    for (; count < profile->notes.count; count++)
        notes[count] = profile->notes.items[count];

    char coverage[160];
    const struct counter_sums *sums = view->counters ? &view->counters->total.sums : NULL;
    double covered = sums && sums->time ? (double)sums->sampled_time / (double)sums->time : 1;
    if (covered < COUNTER_LEAST_COVERAGE) {
        snprintf(coverage, sizeof(coverage),
                 "the cache counters cover only %d%% of the GPU time, as when their ring "
                 "overflows; capture less work",
                 (int)(100 * covered));
        notes[count++] = coverage;
    }

    if (view->for_page || view_is_text(view)) {
        if (summary->total.inferred)
            notes[count++] = INFERRED_NOTE;
        if (summary->total.incomplete)
            notes[count++] = INCOMPLETE_NOTE;
        if (view_shows_counters(view)) {
            notes[count++] = ROUGH_NOTE;
            notes[count++] = SHARED_COUNTERS_NOTE;
        } else if (view->counters && view->is_overview) {
            notes[count++] = "--counters gives each row's hit rates and memory traffic";
        }
        if (analysis_work_instructions(&summary->total_work) > 0 && !view->with_counters)
            notes[count++] = "the instruction mix is a sample: the hardware traces the "
                             "instructions of only a few waves on each shader engine";
        if (profile->ticks_per_us == 0)
            notes[count++] = "times are shader clock cycles, as the file does not give the clock";
    }
    document_notes(view->document, "notes", "Notes", notes, count);
    free(notes);
    return 0;
}

static int print_document(const struct view *view, struct error *error)
{
    int result = answer_print(view, error);
    if (result != 0)
        return result;
    totals_print(view);
    if (view->counters)
        counters_print_totals(view->document, view->summary->profile, &view->counters->total);
    if (view->print_more)
        view->print_more(view->document, view->summary);
    result = print_tables(view, error);
    if (result == 0 && *view->shortened)
        view_warn_of_top(view->document, view->top);
    if (result == 0)
        result = print_notes(view, error);
    return result != 0 ? result : document_end(view->document, error);
}

int view_print(struct view view, const struct profile *profile, FILE *file, enum format format,
               struct error *error)
{
    struct summary summary;
    struct counter_groups counters = {0};
    int result = summary_init(&summary, profile, error);
    if (result == 0 && profile->counters.sample_count > 0) {
        view.counters = &counters;
        if (!counter_groups_init(&counters, profile,
                                 view.with_counters || format != FORMAT_TEXT ? view.kinds : 0))
            result = profile_out_of_memory(error);
    }
    if (result == 0) {
        struct document document = document_begin(file, format);
        view.summary = &summary;
        view.document = &document;
        view.shortened = &(bool){false};
        result = print_document(&view, error);
    }
    counter_groups_finish(&counters);
    summary_finish(&summary);
    return result;
}
