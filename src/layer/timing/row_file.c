/* SPDX-License-Identifier: MIT */
#include "row_file.h"

#include <string.h>

#include "csv/columns.h"
#include "csv/text.h"
#include "util/macros.h"

/* The texts at their longest, and ample room for the numbers, the words and the cut-off row. */
#define ROW_MAX_SIZE (CSV_TEXT_MAX_SIZE(ROW_LABEL_SIZE + 2 * NAME_MAX_SIZE) + 1024)

static char *put_digits(char *out, uint64_t value)
{
    char digits[20];
    char *first = digits + sizeof(digits);
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    while (first < digits + sizeof(digits))
        *out++ = *first++;
    return out;
}

/* The functions below write one field and the comma after it. */

static char *put_word(char *out, const char *word)
{
    while (*word)
        *out++ = *word++;
    *out++ = ',';
    return out;
}

static char *put_text(char *out, const char *text)
{
    return put_word(csv_text_encode(out, text, strlen(text)), "");
}

static char *put_number(char *out, uint64_t value)
{
    return put_word(put_digits(out, value), "");
}

static char *put_microseconds(char *out, uint64_t ns)
{
    unsigned fraction = (unsigned)(ns % 1000);
    out = put_digits(out, ns / 1000);
    *out++ = '.';
    *out++ = (char)('0' + fraction / 100);
    *out++ = (char)('0' + fraction / 10 % 10);
    *out++ = (char)('0' + fraction % 10);
    return put_word(out, "");
}

static char *put_hash(char *out, uint32_t hash)
{
    *out++ = '0';
    *out++ = 'x';
    for (int shift = hash ? 28 : 0; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[hash >> shift & 0xf];
    return put_word(out, "");
}

static void end_line(struct row_file *file, char *end)
{
    end[-1] = '\n';
    file->used = (size_t)(end - file->buffer);
}

static void append_row(struct row_file *file, const struct row *row)
{
    char *out = file->buffer + file->used;
    out = row->gap ? put_word(out, ",") : put_number(put_number(out, row->start_ns), row->end_ns);
    out = put_number(out, row->frame);
    out = put_number(out, row->batch);
    out = put_word(out, ""); /* batch_size */
    out = put_number(out, row->pass);
    out = put_number(out, row->event_index);
    out = put_number(out, row->event_count);
    out = put_word(out, row->type);
    out = put_number(out, row->count);
    for (int stage = 0; stage < SHADER_STAGE_COUNT; stage++)
        out = put_hash(out, row->shaders[stage]);
    out = row->gap ? put_word(out, ",")
                   : put_microseconds(put_microseconds(out, row->idle_ns), row->time_ns);
    out = put_text(out, row->queue);
    out = put_number(out, row->submit);
    out = put_text(out, row->pipeline);
    out = put_text(out, row->label);
    out = put_word(out, row->method);
    end_line(file, put_word(out, row->gap ? row->gap : ""));
}

/* Writes the buffer and the cut-off row, after the rows that the file has. */
static int write_buffer(struct row_file *file, const struct row_tally *tally)
{
    append_row(file, &(struct row){
                         .frame = tally->frame,
                         .submit = tally->submit,
                         .type = TIMING_UNKNOWN_TYPE,
                         .gap = TIMING_GAP_CUT_OFF,
                         .queue = "",
                         .pipeline = "",
                         .label = "",
                         .method = "",
                     });
    return descriptor_write_at(file->descriptor, (off_t)file->written_bytes, file->buffer,
                               file->used);
}

int row_file_flush(struct row_file *file)
{
    size_t size = file->used;
    if (file->status == 0 && size > 0) {
        file->status = write_buffer(file, &file->taken);
        if (file->status == 0) {
            file->written_bytes += size;
            file->written = file->taken;
        } else {
            /* A row that was written in part would read as a wrong one. The earlier cut-off row
             * fits again, even on a full disk. */
            file->used = 0;
            write_buffer(file, &file->written);
            descriptor_truncate(file->descriptor, (off_t)(file->written_bytes + file->used));
        }
    }
    file->used = 0;
    return file->status;
}

int row_file_mark_whole(struct row_file *file)
{
    if (row_file_flush(file) == 0)
        file->status = descriptor_truncate(file->descriptor, (off_t)file->written_bytes);
    return file->status;
}

static void take_row(struct row_sink *sink, const struct row *row)
{
    struct row_file *file = CONTAINER_OF(sink, struct row_file, sink);
    if (sizeof(file->buffer) - file->used < ROW_MAX_SIZE) {
        if (file->before_overflow)
            file->before_overflow(file);
        row_file_flush(file);
    }
    append_row(file, row);
    file->taken = (struct row_tally){
        .rows = file->taken.rows + 1, .frame = row->frame, .submit = row->submit};
}

void row_file_init(struct row_file *file, struct descriptor descriptor)
{
    file->sink.take = take_row;
    file->before_overflow = NULL;
    file->descriptor = descriptor;
    file->status = 0;
    file->taken = file->written = (struct row_tally){0};
    file->written_bytes = 0;

    char *out = file->buffer;
#define X(constant, heading) out = put_word(out, heading);
    TIMING_COLUMNS(X)
#undef X
    end_line(file, out);
}
