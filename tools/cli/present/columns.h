/* SPDX-License-Identifier: MIT */
/* The columns that groups, events, barriers and gaps share, so that one CSV table can hold them
 * all. */
#pragma once

#include "present/view.h"

struct column_definition;

struct columns {
    const struct view *view;
    /* `group` is the kind of row, and `index` the name, event, barrier or gap. If NULL, row i is
     * index i of `kind`. */
    const struct order_entry *rows;
    unsigned kind;
    bool indents_labels; /* the rows are in the order of the tree */
    size_t count;
    struct column headings[TABLE_MAX_COLUMNS];
    const struct column_definition *definitions[TABLE_MAX_COLUMNS];
    char keys[TABLE_MAX_COLUMNS][2][32]; /* keys and headings with their unit */
};

/* Chooses the columns that rows of these kinds have. The table refers to `columns`. */
struct table columns_table(struct columns *columns, const struct view *view, unsigned kinds,
                           const struct order_entry *rows, size_t row_count);
