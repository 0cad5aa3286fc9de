/* SPDX-License-Identifier: MIT */
/* A summary as tables. All kinds of row draw on one list of columns, so CSV can hold them all. */
#pragma once

#include "output/document.h"
#include "reader/order.h"
#include "reader/summary.h"

/* Kinds of row: each dimension's groups, then these. */
enum {
    ROWS_EVENT = DIMENSION_COUNT,
    ROWS_BARRIER,
    ROWS_GAP,
    ROWS_KIND_COUNT,
};
#define ROWS_ALL ((1u << ROWS_KIND_COUNT) - 1)

struct view_kind {
    const char *word, *key, *title;
};
extern const struct view_kind view_kinds[ROWS_KIND_COUNT];

struct view {
    const char *path;
    unsigned kinds; /* a bit for each kind of row */
    size_t top;
    bool in_file_order; /* else the longest time comes first */
    bool for_page;      /* compact tables, with names by number */
    void (*print_more)(struct document *document, const struct summary *summary); /* or NULL */

    /* view_print() supplies these. */
    const struct summary *summary;
    struct document *document;
};

#define VIEW_TITLE_SIZE 80
/* "Labels", or "Labels, top 20 of 75". */
void view_title(char title[VIEW_TITLE_SIZE], const char *subject, size_t shown, size_t total);
/* CSV and JSON have no titles, so there a message says that rows were left out. */
void view_warn_of_top(const struct document *document, size_t top);

/* Totals, tables and notes as one document in `format`. Returns 0 or -errno. */
int view_print(struct view view, const struct profile *profile, FILE *file, enum format format,
               struct error *error);
