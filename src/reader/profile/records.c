/* SPDX-License-Identifier: MIT */
#include "reader/records.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "reader/profile.h"
#include "util/progress.h"

#define BLOCK_SIZE 65536
#define BLOCKS_PER_PROGRESS 512

struct record_reader {
    struct csv_parser parser;
    struct record record;
    ARRAY_OF(char) text; /* the record's fields, each with its terminator */
    uint64_t line;
    int terminator; /* of the record before */
    int result;
    int (*visit)(void *context, const struct record *record);
    void *context;
    struct error *error;
};

int record_error(struct error *error, uint64_t line, const char *format, ...)
{
    char cause[sizeof(error->text)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    return error_set(error, -EBADMSG, "line %" PRIu64 ": %s", line, cause);
}

static int too_long(struct record_reader *reader)
{
    return record_error(reader->error, reader->record.line,
                        "the row is longer than %zu MiB; is a quote left open?",
                        RECORD_MAX_SIZE >> 20);
}

static int add_field(struct record_reader *reader, const char *text, size_t length)
{
    struct record *record = &reader->record;
    if (record->count == RECORD_MAX_FIELDS)
        return length == 0 ? 0
                           : record_error(reader->error, record->line,
                                          "the row has more than %d fields", RECORD_MAX_FIELDS);
    if (reader->text.count + length > RECORD_MAX_SIZE)
        return too_long(reader);
    if (!ARRAY_RESERVE(&reader->text, reader->text.count + length + 1))
        return profile_out_of_memory(reader->error);

    char *copy = reader->text.items + reader->text.count;
    for (size_t i = 0; i < length; i++) {
        if (UNLIKELY(text[i] == '\0'))
            return record_error(reader->error, reader->line,
                                "a zero byte, which no text holds; the file is damaged");
        reader->line += text[i] == '\n';
        copy[i] = text[i];
    }
    copy[length] = '\0';
    reader->text.count += length + 1;
    record->fields[record->count++].length = length;
    return 0;
}

static void on_field(void *text, size_t length, void *context)
{
    struct record_reader *reader = context;
    if (reader->result == 0)
        reader->result = add_field(reader, text, length);
}

static void on_record(int terminator, void *context)
{
    struct record_reader *reader = context;
    struct record *record = &reader->record;
    if (reader->result == 0 && reader->text.count > record->count) {
        const char *next = reader->text.items;
        for (size_t i = 0; i < record->count; next += record->fields[i++].length + 1)
            record->fields[i].text = next;
        record->unterminated = terminator < 0;
        reader->result = reader->visit(reader->context, record);
    }

    bool completes_crlf = terminator == '\n' && reader->terminator == '\r' && record->count == 0;
    reader->line += !completes_crlf;
    reader->terminator = terminator;
    reader->text.count = record->count = 0;
    record->line = reader->line;
}

static void parse(struct record_reader *reader, const char *bytes, size_t size)
{
    size_t parsed = csv_parse(&reader->parser, bytes, size, on_field, on_record, reader);
    if (reader->result != 0)
        return;
    if (csv_error(&reader->parser) == CSV_EPARSE)
        reader->result = record_error(reader->error, reader->record.line,
                                      "field %zu has a stray quote; a field with quotes must be "
                                      "quoted itself, with its own quotes doubled",
                                      reader->record.count + 1);
    else if (parsed < size)
        reader->result = profile_out_of_memory(reader->error);
    else if (csv_get_buffer_size(&reader->parser) > RECORD_MAX_SIZE + BLOCK_SIZE)
        reader->result = too_long(reader);
}

static void parse_stream(struct record_reader *reader, FILE *file)
{
    struct progress progress = {0};
    struct stat status;
    for (uint64_t blocks = 1; reader->result == 0 && !feof(file); blocks++) {
        char block[BLOCK_SIZE];
        size_t size = fread(block, 1, sizeof(block), file);
        if (ferror(file))
            reader->result = error_set(reader->error, -EIO, "cannot read it: %s", strerror(errno));
        else
            parse(reader, block, size);
        if (blocks % BLOCKS_PER_PROGRESS == 0 && fstat(fileno(file), &status) == 0)
            progress_show(&progress, "reading", (double)blocks * BLOCK_SIZE,
                          (double)status.st_size);
    }
    progress_clear(&progress);
}

/* A file may end anywhere in its last line, but an open quote must not swallow other lines. */
static void parse_end(struct record_reader *reader)
{
    const struct csv_parser *parser = &reader->parser;
    bool spans_lines = parser->entry_pos > 0 && memchr(parser->entry_buf, '\n', parser->entry_pos);
    if (spans_lines)
        csv_set_opts(&reader->parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&reader->parser, on_field, on_record, reader) != 0)
        reader->result = record_error(reader->error, reader->record.line,
                                      "the quote that opens field %zu is never closed",
                                      reader->record.count + 1);
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

int records_read(const struct record_input *input, char separator,
                 int (*visit)(void *context, const struct record *record), void *context,
                 struct error *error)
{
    struct record_reader reader = {
        .record.line = 1, .line = 1, .visit = visit, .context = context, .error = error};
    csv_init(&reader.parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&reader.parser, (unsigned char)separator);
    csv_set_space_func(&reader.parser, is_space);
    csv_set_blk_size(&reader.parser, BLOCK_SIZE);

    parse(&reader, input->head, input->head_size);
    if (input->rest)
        parse_stream(&reader, input->rest);
    if (reader.result == 0)
        parse_end(&reader);
    csv_free(&reader.parser);
    free(reader.text.items);
    return reader.result;
}
