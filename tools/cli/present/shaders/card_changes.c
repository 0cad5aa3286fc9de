/* SPDX-License-Identifier: MIT */
#include "present/shaders/card_changes.h"

#include <stdlib.h>
#include <string.h>

#include "present/cells.h"
#include "present/shaders/cards.h"
#include "reader/order.h"

struct change {
    const struct card_fact *facts[2];
};

struct card_changes {
    const struct profile *profiles;
    struct cards cards[2];
    struct names keys;     /* a stage and a fact's name, for both sides */
    struct order index[2]; /* of facts, by pipeline and key */
    ARRAY_OF(struct change) rows;
    char **texts; /* by A's pipeline */
};

static bool index_facts(struct card_changes *changes, size_t side)
{
    const struct cards *cards = &changes->cards[side];
    for (size_t i = 0; i < cards->facts.count; i++) {
        const struct card_fact *fact = &cards->facts.items[i];
        const char *stage = names_text(&cards->texts, fact->stage);
        uint32_t key = names_add_printf(&changes->keys, "%s\n%s", stage ? stage : "",
                                        names_text(&cards->texts, fact->name));
        if (key == NAME_FAILED || !order_add(&changes->index[side], fact->pipeline, key, i))
            return false;
    }
    order_sort(&changes->index[side]);
    return true;
}

static bool are_equal(const struct cell *a, const struct cell *b)
{
    if (a->type != b->type)
        return false;
    switch (a->type) {
    case CELL_TEXT:
        return strcmp(a->text, b->text) == 0;
    case CELL_COUNT:
        return a->count == b->count;
    case CELL_REAL:
        return a->real == b->real;
    case CELL_FLAG:
        return a->flag == b->flag;
    default:
        return true;
    }
}

static const struct order_entry *first_of_pipeline(const struct order *index, uint32_t pipeline)
{
    const struct order_entry *entry = order_find_at_most(index, pipeline, INT64_MAX);
    while (entry && entry > index->items && entry[-1].group == pipeline)
        entry--;
    return entry;
}

/* Walks both sides' sorted facts in step. Where several shaders share a pipeline's name and a
 * stage, they are paired in order. A fact that only one side has is no change. */
static bool compare_pipelines(struct card_changes *changes, const uint32_t names[2])
{
    const struct order *index = changes->index;
    const struct order_entry *a = first_of_pipeline(&index[0], names[0]);
    const struct order_entry *b = first_of_pipeline(&index[1], names[1]);
    while (a && b && a < index[0].items + index[0].count && a->group == names[0] &&
           b < index[1].items + index[1].count && b->group == names[1]) {
        if (a->key < b->key) {
            a++;
        } else if (b->key < a->key) {
            b++;
        } else {
            struct change change = {.facts = {&changes->cards[0].facts.items[a++->index],
                                              &changes->cards[1].facts.items[b++->index]}};
            if (!are_equal(&change.facts[0]->value, &change.facts[1]->value) &&
                !ARRAY_APPEND(&changes->rows, change))
                return false;
        }
    }
    return true;
}

static void fill_change(const void *context, size_t row, struct cell *cells)
{
    const struct card_changes *changes = context;
    const struct card_fact *a = changes->rows.items[row].facts[0];
    const struct card_fact *b = changes->rows.items[row].facts[1];
    *cells++ = cell_name(&changes->profiles[0], DIMENSION_PIPELINE, a->pipeline);
    *cells++ = cell_name(&changes->profiles[1], DIMENSION_PIPELINE, b->pipeline);
    *cells++ = cell_text(names_text(&changes->cards[0].texts, a->stage));
    *cells++ = cell_text(names_text(&changes->cards[0].texts, a->name));
    *cells++ = a->value;
    *cells = b->value;
}

/* Joins the rows from `first` on, which are those of one pipeline. */
static bool join_rows(const struct card_changes *changes, size_t first, char **text)
{
    if (first == changes->rows.count)
        return true;
    size_t length;
    FILE *file = open_memstream(text, &length);
    if (!file)
        return false;
    for (size_t i = first; i < changes->rows.count; i++) {
        const struct card_fact *const *facts = changes->rows.items[i].facts;
        const char *stage = names_text(&changes->cards[0].texts, facts[0]->stage);
        const char *name = names_text(&changes->cards[0].texts, facts[0]->name);
        char numbers[2][CELL_NUMBER_SIZE];
        fprintf(file, "%s%s%s%s: %s -> %s", i > first ? "; " : "", stage ? stage : "",
                stage ? " " : "", name ? name : "",
                cell_spell(&facts[0]->value, FORMAT_CSV, numbers[0]),
                cell_spell(&facts[1]->value, FORMAT_CSV, numbers[1]));
    }
    return fclose(file) == 0;
}

static bool find_changes(struct card_changes *changes, struct profile profiles[2],
                         const struct comparison *comparison)
{
    changes->texts =
        calloc(names_end(&profiles[0].names[DIMENSION_PIPELINE]), sizeof(*changes->texts));
    bool done = changes->texts != NULL;
    for (size_t side = 0; done && side < 2; side++)
        done = cards_collect(&changes->cards[side], &profiles[side],
                             CARD_FROM_TRACE | CARD_FROM_DRIVER) &&
               index_facts(changes, side);
    for (size_t i = 0; done && i < comparison->rows.count; i++) {
        const struct comparison_row *row = &comparison->rows.items[i];
        size_t first = changes->rows.count;
        if (row->dimension == DIMENSION_PIPELINE && row->statistic[0].frames > 0 &&
            row->statistic[1].frames > 0)
            done = compare_pipelines(changes, row->name) &&
                   join_rows(changes, first, &changes->texts[row->name[0]]);
    }
    return done;
}

struct card_changes *card_changes_find(struct profile profiles[2],
                                       const struct comparison *comparison)
{
    struct card_changes *changes = calloc(1, sizeof(*changes));
    if (!changes)
        return NULL;
    changes->profiles = profiles;
    if (find_changes(changes, profiles, comparison))
        return changes;
    card_changes_destroy(changes);
    return NULL;
}

void card_changes_destroy(struct card_changes *changes)
{
    if (!changes)
        return;
    for (size_t side = 0; side < 2; side++) {
        cards_finish(&changes->cards[side]);
        free(changes->index[side].items);
    }
    for (uint32_t name = 0;
         changes->texts && name < names_end(&changes->profiles[0].names[DIMENSION_PIPELINE]);
         name++)
        free(changes->texts[name]);
    free(changes->texts);
    names_finish(&changes->keys);
    free(changes->rows.items);
    free(changes);
}

void card_changes_print(const struct card_changes *changes, struct document *document)
{
    static const struct column columns[] = {
        {.key = "name", .heading = "pipeline"}, {.key = "b_name"},
        {.key = "stage", .heading = "stage"},   {.key = "statistic", .heading = "statistic"},
        {.key = "a_value", .heading = "A"},     {.key = "b_value", .heading = "B"},
    };
    document_table(document, &(struct table){
                                 .key = "shader_changes",
                                 .title = "Changes in shaders",
                                 .columns = columns,
                                 .column_count = ARRAY_LENGTH(columns),
                                 .row_count = changes->rows.count,
                                 .fill_row = fill_change,
                                 .context = changes,
                             });
}

const char *card_changes_text(const struct card_changes *changes, uint32_t pipeline)
{
    return changes->texts[pipeline];
}
