/* SPDX-License-Identifier: MIT */
/* Which columns a table of a view has, and what stands in them. */
#pragma once

#include "present/view.h"

struct columns {
    const struct view *view;
    /* `group` is the kind of row, and `index` the name, event, barrier or gap. */
    const struct order_entry *rows;
    size_t count;
    struct column headings[TABLE_MAX_COLUMNS];
    unsigned char contents[TABLE_MAX_COLUMNS];
};

/* Chooses the columns that rows of these kinds have. */
void columns_init(struct columns *columns, const struct view *view, unsigned kinds,
                  const struct order_entry *rows);
/* A table's `fill_row`; the context is the columns. */
void columns_fill_row(const void *context, size_t row, struct cell *cells);
