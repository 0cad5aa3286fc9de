/* SPDX-License-Identifier: MIT */
#include "present/view.h"

#include <stdlib.h>
#include <sys/param.h>

#include "present/cells.h"
#include "present/columns.h"

const struct view_kind view_kinds[ROWS_KIND_COUNT] = {
    [DIMENSION_LABEL] = {"label", "labels", "Labels"},
    [DIMENSION_PIPELINE] = {"pipeline", "pipelines", "Pipelines"},
    [DIMENSION_TYPE] = {"type", "types", "Command types"},
    [DIMENSION_QUEUE] = {"queue", "queues", "Queues"},
    [DIMENSION_FRAME] = {"frame", "frames", "Frames"},
    [ROWS_EVENT] = {"event", "events", "Events"},
    [ROWS_BARRIER] = {"barrier", "barriers", "Barriers"},
    [ROWS_GAP] = {"gap", "gaps", "Idle gaps"},
};

static struct cell cell_if(bool known, struct cell cell)
{
    return known ? cell : cell_none();
}

static void print_totals(const struct view *view)
{
    static const struct analysis no_trace;
    const struct summary *summary = view->summary;
    const struct profile *p = summary->profile;
    const struct analysis_chip *chip = &(p->trace ? p->trace : &no_trace)->chip;
    const struct analysis_work *work = &summary->total_work;
    int64_t time = summary->total.time;
    bool timed = summary->total.timed_events > 0;
    uint64_t stray_waves = p->trace ? p->trace->unattributed.waves : 0;
    size_t frames = p->names[DIMENSION_FRAME].list.count;

    const struct field fields[] = {
        {"file", "File", cell_text(view->path)},
        {"source", "Source", cell_text(p->source)},
        {"gpu", "GPU", cell_if(*chip->name, cell_text(chip->name))},
        {"generation", "Generation", cell_if(p->trace, cell_text(chip->generation))},
        {"shader_clock_mhz", "Shader clock, MHz",
         cell_if(chip->shader_clock_hz > 0, cell_real(p->ticks_per_us, 0))},
        {"frame_count", "Frames", cell_if(frames > 0, cell_count(frames))},
        {"event_count", "Events", cell_count(summary->total.events)},
        {"command_count", summary->total.commands > summary->total.events ? "Commands" : NULL,
         cell_count(summary->total.commands)},
        {BY_UNIT(p, "span_"), BY_UNIT(p, "Span, "), cell_ticks(p, p->span)},
        {BY_UNIT(p, "time_"), BY_UNIT(p, "GPU time, "), cell_if(timed, cell_ticks(p, time))},
        {"time_per_frame_us", frames > 1 ? "Per frame, us" : NULL,
         timed ? cell_per_frame(p, time) : cell_none()},
        {"busy_percent", "Busy, % of span",
         cell_if(timed, cell_percent((double)time, (double)p->span))},
        {"gap_count", "Idle gaps", cell_count(summary->gaps.count)},
        {BY_UNIT(p, "gap_"), summary->gaps.count ? BY_UNIT(p, "In idle gaps, ") : NULL,
         cell_ticks(p, summary->gap_time)},
        {"barrier_count", "Barriers", cell_if(p->trace, cell_count(p->barriers.count))},
        {BY_UNIT(p, "barrier_"), p->barriers.count ? BY_UNIT(p, "In barriers, ") : NULL,
         cell_if(p->trace, cell_ticks(p, summary->barrier_time))},
        {"waves", "Waves", cell_if(p->trace, cell_count(work->waves))},
        {"unattributed_waves", stray_waves ? "Waves of no event" : NULL,
         cell_if(p->trace, cell_count(stray_waves))},
        {"waves_in_flight", "Waves in flight", cell_if(p->trace, cell_waves_in_flight(work, time))},
        {"occupancy_percent", "Occupancy, %",
         p->trace ? cell_occupancy(p, work, time) : cell_none()},
        {"inferred", NULL, cell_flag(summary->total.inferred)},
        {"incomplete", NULL, cell_flag(summary->total.incomplete || p->damaged)},
    };
    document_fields(view->document, fields, ARRAY_LENGTH(fields));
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

static int64_t row_time(const struct summary *summary, unsigned kind, size_t i)
{
    const struct profile *profile = summary->profile;
    switch (kind) {
    case ROWS_EVENT:
        return summary_group_of(&profile->events.items[i]).time;
    case ROWS_BARRIER:
        return profile->barriers.items[i].end - profile->barriers.items[i].start;
    case ROWS_GAP:
        return summary->gaps.items[i].end - summary->gaps.items[i].start;
    default:
        return summary->groups[kind][i].time;
    }
}

/* Appends the top rows of one kind, and says how many there are in all. */
static bool choose_rows(const struct view *view, unsigned kind, struct order *rows, size_t *total)
{
    size_t first = rows->count, candidates = candidate_count(view->summary, kind);
    *total = 0;
    for (size_t i = 0; i < candidates; i++) {
        if (kind < DIMENSION_COUNT && i == NAME_NONE && view->summary->groups[kind][i].events == 0)
            continue;
        ++*total;
        if (!order_add(rows, kind, view->in_file_order ? 0 : -row_time(view->summary, kind, i), i))
            return false;
        /* Pruning on the way keeps the sort short. */
        size_t count = rows->count - first;
        if (i + 1 == candidates || count / 2 >= MAX(view->top, 1024)) {
            order_sort(&(struct order){rows->items + first, count});
            rows->count = first + MIN(count, view->top);
        }
    }
    return true;
}

static void print_rows(const struct view *view, unsigned kinds, const struct order *rows,
                       const char *key, const char *title)
{
    struct columns columns;
    columns_init(&columns, view, kinds, rows->items);
    document_table(view->document, &(struct table){
                                       .key = key,
                                       .title = title,
                                       .columns = columns.headings,
                                       .column_count = columns.count,
                                       .row_count = rows->count,
                                       .fill_row = columns_fill_row,
                                       .context = &columns,
                                       .in_csv = true,
                                       .compact = view->for_page,
                                   });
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

/* Unless it is asked for, text leaves out a table that would only repeat the totals. */
static bool is_worth_printing(const struct view *view, unsigned kind, size_t total)
{
    bool minor = kind == DIMENSION_TYPE || kind == DIMENSION_QUEUE || kind == DIMENSION_FRAME;
    return !minor || total > 1 || view->kinds != ROWS_ALL || view->document->format != FORMAT_TEXT;
}

static int print_tables(const struct view *view, struct error *error)
{
    bool one_table = view->document->format == FORMAT_CSV, shortened = false, done = true;
    struct order rows = {0};
    for (unsigned kind = 0; done && kind < ROWS_KIND_COUNT; kind++) {
        size_t total;
        if (!(view->kinds & 1u << kind) || !(done = choose_rows(view, kind, &rows, &total)))
            continue;
        if (total == 0 && view->kinds == 1u << kind)
            message("%s has no %s", view->path, view_kinds[kind].key);
        shortened |= total > view->top;
        if (one_table)
            continue;
        char title[VIEW_TITLE_SIZE];
        view_title(title, view_kinds[kind].title, rows.count, total);
        if (is_worth_printing(view, kind, total))
            print_rows(view, 1u << kind, &rows, view_kinds[kind].key, title);
        rows.count = 0;
    }
    if (done && one_table)
        print_rows(view, view->kinds, &rows, NULL, NULL);
    if (done && shortened)
        view_warn_of_top(view->document, view->top);
    free(rows.items);
    return done ? 0 : profile_out_of_memory(error);
}

static int print_notes(const struct view *view, struct error *error)
{
    const struct summary *summary = view->summary;
    const struct profile *profile = summary->profile;
    const char **notes = calloc(profile->notes.count + 4, sizeof(*notes));
    if (!notes)
        return profile_out_of_memory(error);
    size_t count = 0;
    for (; count < profile->notes.count; count++)
        notes[count] = profile->notes.items[count];

    if (view->for_page || view->document->format == FORMAT_TEXT) {
        if (summary->total.inferred)
            notes[count++] = INFERRED_NOTE;
        if (summary->total.incomplete)
            notes[count++] = INCOMPLETE_NOTE;
        if (analysis_work_instructions(&summary->total_work) > 0)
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
    print_totals(view);
    if (view->print_more)
        view->print_more(view->document, view->summary);
    int result = print_tables(view, error);
    if (result == 0)
        result = print_notes(view, error);
    return result != 0 ? result : document_end(view->document, error);
}

int view_print(struct view view, const struct profile *profile, FILE *file, enum format format,
               struct error *error)
{
    struct summary summary;
    int result = summary_init(&summary, profile, error);
    if (result == 0) {
        struct document document = document_begin(file, format);
        view.summary = &summary;
        view.document = &document;
        result = print_document(&view, error);
    }
    summary_finish(&summary);
    return result;
}
