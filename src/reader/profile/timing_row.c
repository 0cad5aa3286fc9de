/* SPDX-License-Identifier: MIT */
#include "timing_row.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "csv/text.h"
#include "reader/decimal.h"
#include "reader/profile.h"
#include "settings/parse.h"
#include "util/utf8.h"

#define ABSENT SIZE_MAX
#define INTEL_COLUMN_COUNT (TIMING_COLUMN_TIME_US + 1)
#define INTEL_WARNING "WARNING: "
/* Spreadsheets show 11 digits before they turn to an exponent, and keep 15. */
#define FIRST_SHORTENED UINT64_C(100000000000)
#define FIRST_ROUNDED UINT64_C(1000000000000000)
#define SAVE_AGAIN "read the original file, or save it without number formats"

static const char *const headings[] = {
#define X(constant, heading) heading,
    TIMING_COLUMNS(X)
#undef X
};

struct row_reader {
    char separator;
    size_t field_count;  /* of the header; 0 until it is found */
    size_t needed_count; /* a spreadsheet may drop the empty fields after these */
    size_t position[TIMING_COLUMN_TOTAL];
    /* It has columns that INTEL_MEASURE lacks. A label does not count, as a user may add one. */
    bool has_own_columns;

    char decimal_mark;                 /* 0 until a time has one */
    bool mark_is_certain;              /* some time can be read in no other way */
    uint64_t mark_line, unmarked_line; /* the first times with and without it */

    int (*visit)(void *context, const struct timing_row *row);
    void *context;
    struct timing_extras *extras;
    struct error *error;
};

const char *timing_heading(enum timing_column column)
{
    return headings[column];
}

static bool is_utf16(const char *head, size_t size)
{
    return size >= 4 && ((memcmp(head, "\xff\xfe", 2) == 0 && head[2] >= ' ' && !head[3]) ||
                         (memcmp(head, "\xfe\xff", 2) == 0 && !head[2] && head[3] >= ' '));
}

/* Looks for control characters only in the first line, as the labels in later ones may hold any. */
bool timing_is_text(const char *head, size_t size)
{
    if (is_utf16(head, size))
        return true;
    for (size_t i = 0; i < size && head[i] != '\n' && head[i] != '\r'; i++) {
        if ((unsigned char)head[i] < ' ' && head[i] != '\t' && head[i] != '\033')
            return false;
    }
    return size > 0 && !memchr(head, '\0', MIN(size, 256));
}

/* The separator that the line of the header uses most. */
static char find_separator(const char *head, size_t size)
{
    static const char candidates[] = ",;\t|";
    const char *heading = headings[TIMING_COLUMN_TIME_US];
    char best = ',';
    size_t most = 0, counts[sizeof(candidates)] = {0};
    bool has_heading = false;
    for (size_t i = 0; i < size; i++) {
        if (head[i] == '\n' || head[i] == '\r') {
            if (has_heading && most > 1)
                break;
            memset(counts, 0, sizeof(counts));
            has_heading = false;
            most = 0;
        }
        has_heading |=
            size - i >= strlen(heading) && strncasecmp(head + i, heading, strlen(heading)) == 0;
        const char *candidate = head[i] ? strchr(candidates, head[i]) : NULL;
        if (candidate && ++counts[candidate - candidates] > most) {
            most = counts[candidate - candidates];
            best = *candidate;
        }
    }
    if (!has_heading)
        return ',';
    return best;
}

static bool is_heading(const struct record_field *field, enum timing_column column)
{
    return parse_choice(field->text, headings[column], &(unsigned){0});
}

static bool has_heading(const struct record *record, enum timing_column column)
{
    for (size_t i = 0; i < record->count; i++) {
        if (is_heading(&record->fields[i], column))
            return true;
    }
    return false;
}

static bool is_header(const struct record *record)
{
    return record->count > 1 && (has_heading(record, TIMING_COLUMN_TIME_US) ||
                                 has_heading(record, TIMING_COLUMN_DRAW_START));
}

static int read_header(struct row_reader *reader, const struct record *record)
{
    reader->field_count = record->count;
    for (enum timing_column column = 0; column < TIMING_COLUMN_TOTAL; column++) {
        reader->position[column] = ABSENT;
        for (size_t i = 0; i < record->count; i++) {
            if (!is_heading(&record->fields[i], column))
                continue;
            if (reader->position[column] != ABSENT)
                return record_error(reader->error, record->line,
                                    "two columns are called %s; remove or rename one",
                                    headings[column]);
            reader->position[column] = i;
            reader->has_own_columns |=
                column >= INTEL_COLUMN_COUNT && column != TIMING_COLUMN_LABEL;
            if (column != TIMING_COLUMN_GAP)
                reader->needed_count = MAX(reader->needed_count, i + 1);
        }
    }

    if (reader->position[TIMING_COLUMN_TIME_US] == ABSENT)
        return record_error(reader->error, record->line,
                            "the header has no column time_us; INTEL_MEASURE leaves it out when "
                            "given `cpu`, which measures no GPU time");
    static const enum timing_column required[] = {
        TIMING_COLUMN_DRAW_START, TIMING_COLUMN_DRAW_END, TIMING_COLUMN_FRAME,
        TIMING_COLUMN_TYPE,       TIMING_COLUMN_IDLE_US,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(required); i++) {
        if (reader->position[required[i]] == ABSENT)
            return record_error(reader->error, record->line,
                                "the header has no column %s; read the capture as it was written",
                                headings[required[i]]);
    }
    return 0;
}

/* INTEL_MEASURE prints no header to stderr. */
static bool is_intel_row(const struct record *record)
{
    if (record->count != INTEL_COLUMN_COUNT && record->count != INTEL_COLUMN_COUNT + 2)
        return false;
    for (size_t i = TIMING_COLUMN_VS; i <= TIMING_COLUMN_TS; i++) {
        if (strncmp(record->fields[i].text, "0x", 2) != 0)
            return false;
    }
    return true;
}

static void assume_intel_header(struct row_reader *reader)
{
    for (size_t column = 0; column < TIMING_COLUMN_TOTAL; column++)
        reader->position[column] = column < INTEL_COLUMN_COUNT ? column : ABSENT;
    reader->field_count = reader->needed_count = INTEL_COLUMN_COUNT;
}

static int bad_value(struct row_reader *reader, const struct timing_row *row,
                     enum timing_column column, const char *problem)
{
    return record_error(reader->error, row->line, "%s \"%.40s\" %s", headings[column],
                        row->text[column].text, problem);
}

static char usual_mark(const struct row_reader *reader)
{
    return reader->separator == ';' ? ',' : '.';
}

/* The layer writes three decimals, so 1,234 is read as 1.234. check_decimal_mark() later refuses a
 * file in which that comma could also group thousands. */
static int read_time(struct row_reader *reader, const struct timing_row *row,
                     enum timing_column column, int64_t *ns)
{
    struct decimal decimal;
    uint64_t value;
    if (!decimal_parse(row->text[column].text, &decimal))
        return bad_value(reader, row, column, "is not a number of microseconds");
    if (!decimal_scale(&decimal, 3, &value) || value > PROFILE_MAX_TICKS)
        return bad_value(reader, row, column, "is too large");
    if (decimal.grouped && !decimal.mark)
        return bad_value(reader, row, column, "has lost its decimal mark; " SAVE_AGAIN);
    *ns = (int64_t)value;

    if (!decimal.mark) {
        if (value > 0 && !reader->unmarked_line)
            reader->unmarked_line = row->line;
    } else if (!reader->decimal_mark) {
        reader->decimal_mark = decimal.mark;
        reader->mark_line = row->line;
    } else if (decimal.mark != reader->decimal_mark) {
        return record_error(reader->error, row->line,
                            "%s \"%.40s\" has another decimal mark than line %" PRIu64
                            "; " SAVE_AGAIN,
                            headings[column], row->text[column].text, reader->mark_line);
    }
    reader->mark_is_certain |= decimal.mark && !decimal.ambiguous;
    return 0;
}

static int check_decimal_mark(const struct row_reader *reader)
{
    if (!reader->decimal_mark || reader->decimal_mark == usual_mark(reader) ||
        reader->mark_is_certain || !reader->unmarked_line)
        return 0;
    return record_error(reader->error, reader->mark_line,
                        "the '%c' in a time may mark decimals or thousands, as line %" PRIu64
                        " has none; " SAVE_AGAIN,
                        reader->decimal_mark, reader->unmarked_line);
}

/* `rounded` is NULL where the value must be exact. */
static int read_integer(struct row_reader *reader, const struct timing_row *row,
                        enum timing_column column, uint64_t *value, bool *rounded)
{
    struct decimal decimal;
    if (!decimal_parse(row->text[column].text, &decimal))
        return bad_value(reader, row, column, "is not a whole number");
    int mark = reader->decimal_mark ? reader->decimal_mark : usual_mark(reader);
    if (decimal.ambiguous && decimal.mark != mark)
        decimal.exponent = 0;
    for (; decimal.exponent < 0; decimal.exponent++, decimal.digits /= 10) {
        if (decimal.digits % 10 != 0)
            return bad_value(reader, row, column, "is not a whole number");
    }
    if (!decimal_scale(&decimal, 0, value))
        return bad_value(reader, row, column, "is too large");

    uint64_t kept = *value;
    while (kept >= FIRST_ROUNDED && kept % 10 == 0)
        kept /= 10;
    if (rounded)
        *rounded &= (decimal.scientific && *value >= FIRST_SHORTENED) ||
                    (*value >= FIRST_ROUNDED && kept < FIRST_ROUNDED);
    return 0;
}

/* For the columns that no figure depends on, and that a file may therefore lack or have spoiled. */
static uint64_t integer_or(struct row_reader *reader, const struct timing_row *row,
                           enum timing_column column, uint64_t fallback)
{
    uint64_t value = fallback;
    bool is_number =
        row->text[column].length > 0 && read_integer(reader, row, column, &value, NULL) == 0;
    return is_number ? value : fallback;
}

static int read_numbers(struct row_reader *reader, struct timing_row *row)
{
    row->renderpass = integer_or(reader, row, TIMING_COLUMN_RENDERPASS, 0);
    row->count = integer_or(reader, row, TIMING_COLUMN_COUNT, 0);
    row->submit = integer_or(reader, row, TIMING_COLUMN_SUBMIT, UINT64_MAX);
    row->id.batch = integer_or(reader, row, TIMING_COLUMN_BATCH, 0);
    row->id.event_index = integer_or(reader, row, TIMING_COLUMN_EVENT_INDEX, 0);

    int result = 0;
    row->timed = row->text[TIMING_COLUMN_TIME_US].length > 0;
    if (row->timed) {
        row->stamps_rounded = true;
        result = read_time(reader, row, TIMING_COLUMN_TIME_US, &row->time_ns);
        if (result == 0 && row->text[TIMING_COLUMN_IDLE_US].length > 0)
            result = read_time(reader, row, TIMING_COLUMN_IDLE_US, &row->idle_ns);
        if (result == 0)
            result = read_integer(reader, row, TIMING_COLUMN_DRAW_START, &row->start_stamp,
                                  &row->stamps_rounded);
        if (result == 0)
            result = read_integer(reader, row, TIMING_COLUMN_DRAW_END, &row->end_stamp,
                                  &row->stamps_rounded);
    }
    if (result == 0)
        result = read_integer(reader, row, TIMING_COLUMN_FRAME, &row->frame, NULL);

    uint64_t commands = 1;
    if (result == 0 && row->text[TIMING_COLUMN_EVENT_COUNT].length > 0)
        result = read_integer(reader, row, TIMING_COLUMN_EVENT_COUNT, &commands, NULL);
    if (result == 0 && commands > UINT32_MAX)
        result = bad_value(reader, row, TIMING_COLUMN_EVENT_COUNT, "is too large");
    row->commands = (uint32_t)commands;
    return result;
}

static int read_method(struct row_reader *reader, struct timing_row *row)
{
    const char *text = row->text[TIMING_COLUMN_METHOD].text;
    if (!reader->has_own_columns)
        row->method = TIMING_INTEL_MEASURE;
    else if (strcasecmp(text, TIMING_METHOD_SUBMITTED) == 0)
        row->method = TIMING_SUBMITTED;
    else if (strcasecmp(text, TIMING_METHOD_ISOLATED) == 0)
        row->method = TIMING_ISOLATED;
    else if (strcasecmp(text, TIMING_METHOD_SAMPLED) == 0)
        row->method = TIMING_SAMPLED;
    else if (*text)
        return bad_value(reader, row, TIMING_COLUMN_METHOD,
                         "is neither " TIMING_METHOD_SUBMITTED " nor " TIMING_METHOD_ISOLATED
                         " nor " TIMING_METHOD_SAMPLED);
    return 0;
}

/* INTEL_MEASURE prints in the program's locale, so decimal commas split its last two fields. */
static bool has_split_times(const struct row_reader *reader, const struct record *record)
{
    size_t idle = reader->position[TIMING_COLUMN_IDLE_US];
    return reader->separator == ',' && record->count == reader->field_count + 2 &&
           idle + 2 == reader->field_count && reader->position[TIMING_COLUMN_TIME_US] == idle + 1 &&
           record->fields[idle + 1].length == 3 && record->fields[idle + 3].length == 3;
}

static int check_field_count(const struct row_reader *reader, const struct record *record)
{
    size_t used = record->count;
    while (used > reader->field_count && record->fields[used - 1].length == 0)
        used--;
    if (used >= reader->needed_count && used <= reader->field_count)
        return 0;
    return record_error(
        reader->error, record->line, "the row has %zu fields, and the header %zu%s", used,
        reader->field_count,
        used > reader->field_count ? "; text that holds the separator must be quoted" : "");
}

static int read_row(struct row_reader *reader, const struct record *record)
{
    bool split = has_split_times(reader, record);
    int result = split ? 0 : check_field_count(reader, record);
    if (result != 0)
        return result;

    struct timing_row row = {.line = record->line};
    for (size_t column = 0; column < TIMING_COLUMN_TOTAL; column++) {
        size_t position = reader->position[column];
        struct record_field field =
            position < record->count ? record->fields[position] : (struct record_field){"", 0};
        size_t guard = csv_text_guard_length(field.text, field.length);
        row.text[column] = (struct record_field){field.text + guard, field.length - guard};
    }

    char joined[2][64];
    for (size_t i = 0; split && i < 2; i++) {
        const struct record_field *parts = &record->fields[reader->field_count - 2 + 2 * i];
        snprintf(joined[i], sizeof(joined[i]), "%s.%s", parts[0].text, parts[1].text);
        row.text[TIMING_COLUMN_IDLE_US + i] = (struct record_field){joined[i], strlen(joined[i])};
    }

    result = read_numbers(reader, &row);
    if (result == 0)
        result = read_method(reader, &row);
    if (result != 0 && is_header(record))
        return record_error(reader->error, record->line,
                            "a second header; each capture needs a file of its own");
    if (result != 0)
        return result;
    if (row.timed || strcasecmp(row.text[TIMING_COLUMN_GAP].text, TIMING_GAP_CUT_OFF) != 0)
        return reader->visit(reader->context, &row);
    reader->extras->is_cut_off = true;
    return 0;
}

static int not_a_capture(struct error *error)
{
    return record_error(error, 1,
                        "it is text, but has no header with the column time_us, so it is "
                        "neither a timing file nor a trace");
}

static int read_record(void *context, const struct record *record)
{
    struct row_reader *reader = context;
    if (strncmp(record->fields[0].text, INTEL_WARNING, strlen(INTEL_WARNING)) == 0 &&
        strstr(record->fields[0].text, "INTEL_MEASURE")) {
        if (!reader->extras->warning_line)
            reader->extras->warning_line = record->line;
        return 0;
    }

    if (reader->field_count == 0) {
        if (is_header(record))
            return read_header(reader, record);
        if (!is_intel_row(record))
            return record->line > 100 ? not_a_capture(reader->error) : 0; /* a title */
        assume_intel_header(reader);
    }
    int result = read_row(reader, record);
    if (result != -EBADMSG || !record->unterminated || record->count >= reader->field_count)
        return result;
    reader->extras->cut_line = record->line;
    return 0;
}

int timing_rows_read(const struct record_input *input,
                     int (*visit)(void *context, const struct timing_row *row), void *context,
                     struct timing_extras *extras, struct error *error)
{
    if (is_utf16(input->head, input->head_size))
        return record_error(error, 1, "the text is UTF-16; save it as CSV in UTF-8");
    struct record_input text = *input;
    size_t mark_size = strlen(UTF8_BYTE_ORDER_MARK);
    if (text.head_size >= mark_size && memcmp(text.head, UTF8_BYTE_ORDER_MARK, mark_size) == 0) {
        text.head += mark_size;
        text.head_size -= mark_size;
    }

    *extras = (struct timing_extras){0};
    struct row_reader reader = {
        .separator = find_separator(text.head, text.head_size),
        .visit = visit,
        .context = context,
        .extras = extras,
        .error = error,
    };
    int result = records_read(&text, reader.separator, read_record, &reader, error);
    if (reader.field_count == 0 && (result == 0 || result == -EBADMSG))
        return not_a_capture(error);
    return result != 0 ? result : check_decimal_mark(&reader);
}
