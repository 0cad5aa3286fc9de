/* SPDX-License-Identifier: MIT */
/* A command's result, described once and printed as text, CSV or JSON. Text cells may hold any
 * bytes: each format keeps them from being obeyed as anything else. */
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/message.h"

enum format {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
};

enum cell_type {
    CELL_NONE, /* "-" in text, empty in CSV, null in JSON */
    CELL_TEXT,
    CELL_SHORT_TEXT,
    CELL_COUNT,
    CELL_REAL,
    CELL_MICROSECONDS, /* in `real`; text shows it in a fitting unit */
    CELL_BYTES,        /* likewise */
    CELL_FLAG,
};

struct cell {
    enum cell_type type;
    int decimals;
    union {
        const char *text; /* borrowed */
        char short_text[56];
        uint64_t count;
        double real;
        bool flag;
    };
};

struct cell cell_none(void);
/* NULL gives no value. */
struct cell cell_text(const char *text);
/* Short text that the cell owns, such as a hash or an address. */
struct cell cell_printf(const char *format, ...) PRINTF_LIKE(1, 2);
struct cell cell_count(uint64_t count);
/* NaN and infinity give no value. */
struct cell cell_real(double real, int decimals);
struct cell cell_microseconds(double microseconds);
struct cell cell_bytes(double bytes);
struct cell cell_flag(bool flag);

#define CELL_NUMBER_SIZE (DBL_MAX_10_EXP + 32)
/* The cell's characters, before any quoting. They may be in `number`. */
const char *cell_spell(const struct cell *cell, enum format format, char number[CELL_NUMBER_SIZE]);

#define TABLE_MAX_COLUMNS 96

struct column {
    const char *key;     /* in CSV and JSON */
    const char *heading; /* in text; NULL leaves the column out */
    bool is_sentence;    /* text does not shorten it; it is the last column */
};

/* Rows are asked for, in order and perhaps twice, so a table of any length takes no memory. */
struct table {
    const char *key;
    const char *title;
    const struct column *columns;
    size_t column_count;
    size_t row_count;
    /* `cells` start without values. Borrowed text must last until the next call. */
    void (*fill_row)(const void *context, size_t row, struct cell *cells);
    const void *context;
    bool in_csv; /* CSV holds one table and nothing else: this one */
    /* JSON gives it by columns, which a browser reads fastest, and holds it in memory for that:
     * {"count": N, "columns": [{"key", "heading", and "values", or one "value" for all rows}...]}
     */
    bool compact;
};

/* Whether a cell of borrowed text, such as a name, holds `text` in any letter case. */
bool table_row_contains(const struct table *table, size_t row, const char *text);

struct field {
    const char *key;     /* in JSON; NULL leaves the field out */
    const char *heading; /* in text; NULL leaves it out, and "" continues the field above */
    struct cell value;
};

struct document {
    FILE *file;
    enum format format;
    bool has_content;
    bool out_of_memory;
};

struct document document_begin(FILE *file, enum format format);
/* Members of the JSON object; "heading: value" lines in text, if they have a value. */
void document_fields(struct document *document, const struct field *fields, size_t count);
/* An array of objects in JSON. Text leaves out empty tables, and columns with no value. */
void document_table(struct document *document, const struct table *table);
/* Sentences: an array of strings in JSON, a list in text, messages on stderr beside CSV. */
void document_notes(struct document *document, const char *key, const char *title,
                    const char *const *notes, size_t count);
/* Flushes. Returns 0, or -errno if anything was not written. */
int document_end(struct document *document, struct error *error);
