/* SPDX-License-Identifier: MIT */
/* A summary as one document: the totals, a table for each kind of row, and notes. */
#pragma once

#include "output/document.h"
#include "reader/counter_groups.h"
#include "reader/order.h"
#include "reader/summary.h"

/* Kinds of row: each dimension's groups, then these. To add a table, add a kind at the end and its
 * entry in `view_kinds`, with a `print` function. */
enum {
    ROWS_EVENT = DIMENSION_COUNT,
    ROWS_BARRIER,
    ROWS_GAP,
    ROWS_HITCH,
    ROWS_CALL,
    ROWS_QUEUE_EVENT,
    ROWS_STAGE,
    ROWS_INSTRUCTION,
    ROWS_LISTING,
    ROWS_STATISTIC,
    ROWS_KIND_COUNT,
};
#define ROW(kind) (1u << (kind))
/* The tables that every profile can give, and whose columns are in columns.c. */
#define ROWS_ALL                                                                                   \
    (ROW(DIMENSION_LABEL) | ROW(DIMENSION_PIPELINE) | ROW(DIMENSION_TYPE) | ROW(DIMENSION_QUEUE) | \
     ROW(DIMENSION_FRAME) | ROW(DIMENSION_PASS) | ROW(ROWS_EVENT) | ROW(ROWS_BARRIER) |            \
     ROW(ROWS_GAP))

/* The tables that need a view's `shaders`. */
#define ROWS_OF_SHADERS (ROW(ROWS_STAGE) | ROW(ROWS_INSTRUCTION) | ROW(ROWS_LISTING))

/* What present/shaders/ prints from. Nothing in this folder looks inside. */
struct cards;
struct shader_view;
struct view;

struct view_kind {
    const char *word;  /* for --by, and in CSV's `kind` */
    const char *key;   /* of its array in JSON */
    const char *title; /* in text */
    /* For a table with columns of its own, which CSV holds only alone. It calls view_print_table(),
     * and returns 0 or -errno. NULL for the kinds of columns.c, and for those from ROWS_STAGE on,
     * which a view's `print_shaders` prints. */
    int (*print)(const struct view *view, struct error *error);
};
extern const struct view_kind view_kinds[ROWS_KIND_COUNT];

struct view {
    const char *path;
    unsigned kinds;    /* ROW() of each kind */
    unsigned combined; /* ROW() of each dimension that DIMENSION_COMBINED was made of */
    size_t top;
    const char *filter; /* if not NULL, only rows with this text in a name, in any letter case */
    bool is_overview;   /* text leaves out the tables that say little */
    bool in_file_order; /* else the longest time comes first */
    bool for_page;      /* compact tables, with names by number */
    bool with_counters; /* text shows the cache counters in place of the waves */
    const char *frame_option; /* for the page, which says that it holds only those frames */
    void (*print_more)(struct document *document, const struct summary *summary); /* or NULL */

    /* For the kinds from ROWS_STAGE on. */
    int (*print_shaders)(const struct view *view, unsigned kind, struct error *error);
    const struct shader_view *shaders;
    const struct cards *cards;

    /* view_print() supplies these. */
    const struct summary *summary;
    const struct counter_groups *counters; /* NULL if the capture has none */
    struct document *document;
    bool *shortened; /* set when --top left rows out */
};

static inline bool view_is_text(const struct view *view)
{
    return view->document->format == FORMAT_TEXT;
}

/* Whether its groups and events have columns for the cache counters. */
bool view_shows_counters(const struct view *view);

/* From a `weigh` function: the row does not exist. */
#define VIEW_NO_ROW INT64_MIN

/* Prints the rows of `table` that pass the view's filter, the heaviest first, up to its `top`.
 * Without `weigh` they keep their order. The kind gives the key and the title. Returns 0 or
 * -ENOMEM. */
int view_print_table(const struct view *view, unsigned kind, const struct table *table,
                     int64_t (*weigh)(const void *context, size_t row), struct error *error);

#define VIEW_TITLE_SIZE 80
/* "Labels", or "Labels, top 20 of 75". */
void view_title(char title[VIEW_TITLE_SIZE], const char *subject, size_t shown, size_t total);
/* CSV and JSON have no titles, so there a message says that rows were left out. */
void view_warn_of_top(const struct document *document, size_t top);

/* Totals, tables and notes as one document in `format`. Returns 0 or -errno. */
int view_print(struct view view, const struct profile *profile, FILE *file, enum format format,
               struct error *error);
