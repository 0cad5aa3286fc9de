/* SPDX-License-Identifier: MIT */
/* The driver's own statistics. Each driver has other ones, so they are rows and not columns: data
 * has a row for each, and text one for each shader. The costliest pipeline comes first. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "present/cells.h"
#include "present/shaders/cards.h"
#include "present/shaders/shader_view.h"
#include "present/shaders/tables.h"

#define SENTENCE_SIZE 1024
/* JavaScript rounds larger numbers, such as hashes. */
#define MAX_PAGE_NUMBER (UINT64_C(1) << 53)

struct statistic_rows {
    const struct view *view;
    char *sentence; /* for the row being filled */
};

static const struct summary_group *group_of(const struct view *view, size_t row)
{
    return &view->summary->groups[DIMENSION_PIPELINE][view->cards->facts.items[row].pipeline];
}

static int64_t weigh(const void *context, size_t row)
{
    const struct view *view = ((const struct statistic_rows *)context)->view;
    const struct card_fact *fact = &view->cards->facts.items[row];
    bool continues_row = view_is_text(view) && row > 0 && fact[-1].shader == fact->shader;
    const bool *is_selected = view->shaders->is_selected;
    if (continues_row || group_of(view, row)->events == 0 ||
        (is_selected && !is_selected[fact->pipeline]))
        return VIEW_NO_ROW;
    return group_of(view, row)->time;
}

/* "Register Count 16, Binary Size 1280", without what is zero or false. */
static const char *list_facts(const struct cards *cards, size_t first, char *text)
{
    const struct card_fact *facts = cards->facts.items;
    text[0] = '\0';
    for (size_t i = first; i < cards->facts.count && facts[i].shader == facts[first].shader; i++) {
        const struct cell *value = &facts[i].value;
        const char *name = names_text(&cards->texts, facts[i].name), *comma = *text ? ", " : "";
        char *end = text + strlen(text);
        size_t room = SENTENCE_SIZE - (size_t)(end - text);
        if (value->type == CELL_COUNT && value->count != 0)
            snprintf(end, room, "%s%s %" PRIu64, comma, name, value->count);
        else if (value->type == CELL_REAL && value->real != 0)
            snprintf(end, room, "%s%s %g", comma, name, value->real);
        else if (value->type == CELL_FLAG && value->flag)
            snprintf(end, room, "%s%s", comma, name);
    }
    return text;
}

static void fill_statistic(const void *context, size_t row, struct cell *cells)
{
    const struct statistic_rows *rows = context;
    const struct view *view = rows->view;
    const struct card_fact *fact = &view->cards->facts.items[row];
    bool is_text = view_is_text(view);
    bool needs_digits =
        view->for_page && fact->value.type == CELL_COUNT && fact->value.count > MAX_PAGE_NUMBER;
    if (view->for_page)
        *cells++ = cell_count(fact->shader);
    *cells++ = view->for_page
                   ? cell_count(fact->pipeline)
                   : cell_name(view->summary->profile, DIMENSION_PIPELINE, fact->pipeline);
    *cells++ = cell_percent((double)group_of(view, row)->time, (double)view->summary->total.time);
    *cells++ = cell_text(names_text(&view->cards->texts, fact->stage));
    *cells++ = needs_digits ? cell_printf("%" PRIu64, fact->value.count) : fact->value;
    *cells++ = cell_text(is_text ? NULL : fact->description);
    *cells = cell_text(is_text ? list_facts(view->cards, row, rows->sentence)
                               : names_text(&view->cards->texts, fact->name));
}

int print_statistics(const struct view *view, struct error *error)
{
    static const struct column columns[] = {
        {.key = "shader"}, /* only for the page */
        {.key = "pipeline", .heading = "pipeline"},
        {.key = "pipeline_share_percent", .heading = "share %"},
        {.key = "stage", .heading = "stage"},
        {.key = "value"},
        {.key = "description"},
        {.key = "statistic", .heading = "those that are not zero", .is_sentence = true},
    };
    char sentence[SENTENCE_SIZE];
    const struct statistic_rows rows = {.view = view, .sentence = sentence};
    const struct table table = {
        .columns = columns + !view->for_page,
        .column_count = ARRAY_LENGTH(columns) - !view->for_page,
        .row_count = view->cards->facts.count,
        .fill_row = fill_statistic,
        .context = &rows,
    };
    return view_print_table(view, ROWS_STATISTIC, &table, weigh, error);
}
