/* SPDX-License-Identifier: MIT */
#include "output/document.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "output/text.h"
#include "util/duration.h"
#include "util/macros.h"

#define MAX_COLUMN_WIDTH 60

struct cell cell_none(void)
{
    return (struct cell){.type = CELL_NONE};
}

struct cell cell_text(const char *text)
{
    return (struct cell){.type = text ? CELL_TEXT : CELL_NONE, .text = text};
}

struct cell cell_printf(const char *format, ...)
{
    struct cell cell = {.type = CELL_SHORT_TEXT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell.short_text, sizeof(cell.short_text), format, arguments);
    va_end(arguments);
    return cell;
}

struct cell cell_count(uint64_t count)
{
    return (struct cell){.type = CELL_COUNT, .count = count};
}

struct cell cell_real(double real, int decimals)
{
    return (struct cell){
        .type = isfinite(real) ? CELL_REAL : CELL_NONE, .decimals = decimals, .real = real};
}

struct cell cell_microseconds(double microseconds)
{
    struct cell cell = cell_real(microseconds, 3);
    if (cell.type == CELL_REAL)
        cell.type = CELL_MICROSECONDS;
    return cell;
}

struct cell cell_bytes(double bytes)
{
    struct cell cell = cell_real(bytes, 0);
    if (cell.type == CELL_REAL)
        cell.type = CELL_BYTES;
    return cell;
}

struct cell cell_flag(bool flag)
{
    return (struct cell){.type = CELL_FLAG, .flag = flag};
}

static bool is_text(const struct cell *cell)
{
    return cell->type == CELL_TEXT || cell->type == CELL_SHORT_TEXT;
}

/* Three digits, in the powers of 1000 in which bandwidth is given. */
static void spell_bytes(double bytes, char number[CELL_NUMBER_SIZE])
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < ARRAY_LENGTH(units); unit++)
        bytes /= 1000;
    int decimals = unit == 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
    snprintf(number, CELL_NUMBER_SIZE, "%.*f %s", decimals, bytes, units[unit]);
}

const char *cell_spell(const struct cell *cell, enum format format, char number[CELL_NUMBER_SIZE])
{
    switch (cell->type) {
    case CELL_TEXT:
        return cell->text;
    case CELL_SHORT_TEXT:
        return cell->short_text;
    case CELL_COUNT:
        snprintf(number, CELL_NUMBER_SIZE, "%" PRIu64, cell->count);
        return number;
    case CELL_REAL:
    case CELL_MICROSECONDS:
    case CELL_BYTES:
        if (cell->type == CELL_MICROSECONDS && format == FORMAT_TEXT)
            snprintf(number, CELL_NUMBER_SIZE, "%s", duration_text(cell->real).text);
        else if (cell->type == CELL_BYTES && format == FORMAT_TEXT)
            spell_bytes(cell->real, number);
        else
            snprintf(number, CELL_NUMBER_SIZE, "%.*f", cell->decimals, cell->real);
        return number;
    case CELL_FLAG:
        if (format == FORMAT_TEXT)
            return cell->flag ? "yes" : "no";
        return cell->flag ? "true" : "false";
    default:
        return format == FORMAT_TEXT ? "-" : format == FORMAT_CSV ? "" : "null";
    }
}

static void write_cell(struct document *document, const struct cell *cell)
{
    char number[CELL_NUMBER_SIZE];
    const char *text = cell_spell(cell, document->format, number);
    if (!is_text(cell))
        fputs_unlocked(text, document->file);
    else if (document->format == FORMAT_TEXT)
        text_write_terminal(document->file, text, SIZE_MAX);
    else if (document->format == FORMAT_CSV)
        document->out_of_memory |= !text_write_csv(document->file, text);
    else
        document->out_of_memory |= !text_write_json(document->file, text);
}

/* Starts a member of the JSON object, or a paragraph of text. */
static void begin_part(struct document *document, const char *key, const char *title)
{
    if (document->format == FORMAT_JSON) {
        fprintf(document->file, "%s\n  \"%s\": ", document->has_content ? "," : "", key);
    } else {
        if (document->has_content)
            fputc('\n', document->file);
        if (title)
            fprintf(document->file, "%s\n", title);
    }
    document->has_content = true;
}

struct document document_begin(FILE *file, enum format format)
{
    if (format == FORMAT_JSON)
        fputc('{', file);
    if (format == FORMAT_TEXT)
        setlocale(LC_CTYPE, "C.UTF-8"); /* for wcwidth() */
    return (struct document){.file = file, .format = format};
}

static bool shows_in_text(const struct field *field)
{
    return field->heading && field->value.type != CELL_NONE;
}

void document_fields(struct document *document, const struct field *fields, size_t count)
{
    if (document->format == FORMAT_JSON) {
        for (size_t i = 0; i < count; i++) {
            if (!fields[i].key)
                continue;
            begin_part(document, fields[i].key, NULL);
            write_cell(document, &fields[i].value);
        }
    } else if (document->format == FORMAT_TEXT) {
        size_t width = 0;
        for (size_t i = 0; i < count; i++) {
            if (shows_in_text(&fields[i]) && strlen(fields[i].heading) > width)
                width = strlen(fields[i].heading);
        }
        if (width > 0)
            begin_part(document, NULL, NULL);
        for (size_t i = 0; i < count; i++) {
            if (!shows_in_text(&fields[i]))
                continue;
            fprintf(document->file, "%s%c%*s", fields[i].heading, *fields[i].heading ? ':' : ' ',
                    (int)(width - strlen(fields[i].heading) + 1), "");
            write_cell(document, &fields[i].value);
            fputc('\n', document->file);
        }
    }
}

static void fill_row(const struct table *table, size_t row, struct cell *cells)
{
    for (size_t i = 0; i < table->column_count; i++)
        cells[i].type = CELL_NONE;
    table->fill_row(table->context, row, cells);
}

bool table_row_contains(const struct table *table, size_t row, const char *text)
{
    struct cell cells[TABLE_MAX_COLUMNS];
    fill_row(table, row, cells);
    for (size_t i = 0; i < table->column_count; i++) {
        if (cells[i].type == CELL_TEXT && strcasestr(cells[i].text, text))
            return true;
    }
    return false;
}

struct column_layout {
    bool is_sentence;
    size_t width; /* 0: left out */
    bool left_aligned;
};

static size_t text_width(const char *text)
{
    return text_write_terminal(NULL, text, MAX_COLUMN_WIDTH);
}

static void lay_out(const struct table *table, struct column_layout *layout)
{
    struct cell cells[TABLE_MAX_COLUMNS];
    char number[CELL_NUMBER_SIZE];
    for (size_t row = 0; row < table->row_count; row++) {
        fill_row(table, row, cells);
        for (size_t i = 0; i < table->column_count; i++) {
            if (!table->columns[i].heading || cells[i].type == CELL_NONE)
                continue;
            if (layout[i].width == 0)
                layout[i].width = text_width(table->columns[i].heading);
            size_t width = text_width(cell_spell(&cells[i], FORMAT_TEXT, number));
            if (width > layout[i].width)
                layout[i].width = width;
            layout[i].is_sentence = table->columns[i].is_sentence;
            layout[i].left_aligned |= is_text(&cells[i]);
        }
    }
}

static void write_text_row(FILE *file, const struct cell *cells, const struct column_layout *layout,
                           size_t count)
{
    size_t spaces = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; i < count; i++) {
        if (layout[i].width == 0)
            continue;
        char number[CELL_NUMBER_SIZE];
        const char *text = cell_spell(&cells[i], FORMAT_TEXT, number);
        size_t padding = layout[i].width - text_width(text);
        spaces += 2 + (layout[i].left_aligned ? 0 : padding);
        for (; *text && spaces > 0; spaces--)
            fputc_unlocked(' ', file);
        text_write_terminal(file, text, layout[i].is_sentence ? SIZE_MAX : MAX_COLUMN_WIDTH);
        spaces += layout[i].left_aligned ? padding : 0;
    }
    fputc('\n', file);
}

static void write_text_table(struct document *document, const struct table *table)
{
    if (table->row_count == 0)
        return;
    struct column_layout layout[TABLE_MAX_COLUMNS] = {0};
    lay_out(table, layout);
    begin_part(document, table->key, table->title);

    struct cell cells[TABLE_MAX_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        cells[i] = cell_text(table->columns[i].heading);
    write_text_row(document->file, cells, layout, table->column_count);
    for (size_t row = 0; row < table->row_count && !ferror(document->file); row++) {
        fill_row(table, row, cells);
        write_text_row(document->file, cells, layout, table->column_count);
    }
}

static void write_csv_table(struct document *document, const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        fprintf(document->file, "%s%c", table->columns[i].key,
                i + 1 < table->column_count ? ',' : '\n');
    struct cell cells[TABLE_MAX_COLUMNS];
    for (size_t row = 0; row < table->row_count && !ferror(document->file); row++) {
        fill_row(table, row, cells);
        for (size_t i = 0; i < table->column_count; i++) {
            write_cell(document, &cells[i]);
            fputc_unlocked(i + 1 < table->column_count ? ',' : '\n', document->file);
        }
    }
}

static void write_json_rows(struct document *document, const struct table *table)
{
    FILE *file = document->file;
    fputc('[', file);
    struct cell cells[TABLE_MAX_COLUMNS];
    for (size_t row = 0; row < table->row_count && !ferror(file); row++) {
        fill_row(table, row, cells);
        fputs_unlocked(row ? ",\n" : "\n", file);
        fputs_unlocked("    {", file);
        for (size_t i = 0; i < table->column_count; i++) {
            fputs_unlocked(i > 0 ? ", \"" : "\"", file);
            fputs_unlocked(table->columns[i].key, file);
            fputs_unlocked("\": ", file);
            write_cell(document, &cells[i]);
        }
        fputc_unlocked('}', file);
    }
    fputs(table->row_count ? "\n  ]" : "]", file);
}

/* One column's values, separated by commas. */
struct column_text {
    FILE *stream;
    char *text;
    size_t size, first_size;
};

static bool gather_columns(const struct table *table, struct column_text *columns)
{
    struct document part = {.format = FORMAT_JSON};
    const size_t count = table->column_count;
    struct cell cells[TABLE_MAX_COLUMNS];
    for (size_t i = 0; i < count; i++) {
        columns[i].stream = open_memstream(&columns[i].text, &columns[i].size);
        part.out_of_memory |= !columns[i].stream;
    }
    for (size_t row = 0; row < table->row_count && !part.out_of_memory; row++) {
        fill_row(table, row, cells);
        for (size_t i = 0; i < count; i++) {
            part.file = columns[i].stream;
            write_cell(&part, &cells[i]);
            fputc_unlocked(',', part.file);
            if (row == 0)
                columns[i].first_size = (size_t)ftello(part.file);
        }
    }
    for (size_t i = 0; i < count; i++)
        part.out_of_memory |=
            columns[i].stream && (ferror(columns[i].stream) | fclose(columns[i].stream));
    return !part.out_of_memory;
}

static void write_column_values(FILE *file, const struct column_text *column)
{
    size_t step = column->first_size;
    bool is_constant = step > 0 && column->size % step == 0 &&
                       memcmp(column->text, column->text + step, column->size - step) == 0;
    size_t size = is_constant ? step : column->size;
    fputs(is_constant ? ", \"value\": " : ", \"values\": [", file);
    fwrite(column->text, 1, size > 0 ? size - 1 : 0, file);
    fputs(is_constant ? "}" : "]}", file);
}

static void write_json_columns(struct document *document, const struct table *table)
{
    struct column_text columns[TABLE_MAX_COLUMNS] = {0};
    document->out_of_memory |= !gather_columns(table, columns);
    fprintf(document->file, "{\"count\": %zu, \"columns\": [", table->row_count);
    for (size_t i = 0; i < table->column_count; i++) {
        struct cell heading = cell_text(table->columns[i].heading);
        fprintf(document->file, "%s\n{\"key\": \"%s\", \"heading\": ", i ? "," : "",
                table->columns[i].key);
        write_cell(document, &heading);
        if (!document->out_of_memory)
            write_column_values(document->file, &columns[i]);
        free(columns[i].text);
    }
    fputs("]}", document->file);
}

static void write_json_table(struct document *document, const struct table *table)
{
    begin_part(document, table->key, NULL);
    if (table->compact)
        write_json_columns(document, table);
    else
        write_json_rows(document, table);
}

void document_table(struct document *document, const struct table *table)
{
    if (document->format == FORMAT_TEXT)
        write_text_table(document, table);
    else if (document->format == FORMAT_JSON)
        write_json_table(document, table);
    else if (table->in_csv)
        write_csv_table(document, table);
}

void document_notes(struct document *document, const char *key, const char *title,
                    const char *const *notes, size_t count)
{
    if (document->format == FORMAT_CSV) {
        for (size_t i = 0; i < count; i++)
            message("%s", notes[i]);
        return;
    }

    bool json = document->format == FORMAT_JSON;
    if (json || count > 0)
        begin_part(document, key, title);
    if (json)
        fputc('[', document->file);
    for (size_t i = 0; i < count; i++) {
        struct cell note = cell_text(notes[i]);
        fputs(!json ? "  - " : i ? ",\n    " : "\n    ", document->file);
        write_cell(document, &note);
        if (!json)
            fputc('\n', document->file);
    }
    if (json)
        fputs(count ? "\n  ]" : "]", document->file);
}

int document_end(struct document *document, struct error *error)
{
    if (document->format == FORMAT_JSON)
        fputs("\n}\n", document->file);
    if (document->out_of_memory)
        return error_set(error, -ENOMEM, "out of memory while printing the result");
    if (fflush(document->file) != 0 || ferror(document->file)) {
        int cause = errno ? errno : EIO;
        return error_set(error, -cause, "cannot write the result: %s", strerror(cause));
    }
    return 0;
}
