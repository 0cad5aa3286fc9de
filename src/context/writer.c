/* SPDX-License-Identifier: MIT */
#include "context/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/utf8.h"

static void append(struct context_writer *writer, const char *bytes, size_t size)
{
    if (!ARRAY_RESERVE(&writer->text, writer->text.count + size)) {
        writer->status = -ENOMEM;
        return;
    }
    memcpy(writer->text.items + writer->text.count, bytes, size);
    writer->text.count += size;
}

static void append_string(struct context_writer *writer, const char *text)
{
    append(writer, "\"", 1);
    while (*text) {
        struct utf8_character c = utf8_next(&text);
        char escape[8];
        if (c.code == '"' || c.code == '\\')
            append(writer, "\\", 1);
        if (c.code < 0x20 || (c.code >= 0x7f && c.code < 0xa0))
            append(writer, escape, (size_t)snprintf(escape, sizeof(escape), "\\u%04x", c.code));
        else
            append(writer, c.bytes, c.size);
    }
    append(writer, "\"", 1);
}

static void begin_value(struct context_writer *writer, const char *key)
{
    if (writer->needs_comma)
        append(writer, ",", 1);
    if (key) {
        append_string(writer, key);
        append(writer, ":", 1);
    }
    writer->needs_comma = true;
}

static void put_literal(struct context_writer *writer, const char *key, const char *literal)
{
    begin_value(writer, key);
    append(writer, literal, strlen(literal));
}

void context_uint(struct context_writer *writer, const char *key, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof(digits), "%" PRIu64, value);
    put_literal(writer, key, digits);
}

void context_int(struct context_writer *writer, const char *key, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof(digits), "%" PRId64, value);
    put_literal(writer, key, digits);
}

void context_bool(struct context_writer *writer, const char *key, bool value)
{
    put_literal(writer, key, value ? "true" : "false");
}

void context_hash(struct context_writer *writer, const char *key, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof(digits), "\"0x%016" PRIx64 "\"", value);
    put_literal(writer, key, digits);
}

void context_text(struct context_writer *writer, const char *key, const char *text)
{
    begin_value(writer, key);
    append_string(writer, text);
}

void context_bytes(struct context_writer *writer, const char *key, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    put_literal(writer, key, "\"");
    for (const uint8_t *byte = bytes; size > 0; byte++, size--)
        append(writer, (char[]){digits[*byte >> 4], digits[*byte & 0xf]}, 2);
    append(writer, "\"", 1);
}

void context_begin_array(struct context_writer *writer, const char *key)
{
    put_literal(writer, key, "[");
    writer->needs_comma = false;
}

void context_end_array(struct context_writer *writer)
{
    append(writer, "]", 1);
    writer->needs_comma = true;
}

void context_begin_object(struct context_writer *writer, const char *key)
{
    put_literal(writer, key, "{");
    writer->needs_comma = false;
}

void context_end_object(struct context_writer *writer)
{
    append(writer, "}", 1);
    writer->needs_comma = true;
}

void context_begin_record(struct context_writer *writer, const char *type)
{
    context_begin_object(writer, NULL);
    context_text(writer, "type", type);
}

void context_end_record(struct context_writer *writer)
{
    append(writer, "}\n", 2);
    writer->needs_comma = false;
}

int context_flush(struct context_writer *writer, struct descriptor file)
{
    if (writer->status == 0)
        writer->status = descriptor_write(file, writer->text.items, writer->text.count);
    writer->text.count = 0;
    return writer->status;
}

void context_writer_finish(struct context_writer *writer)
{
    free(writer->text.items);
    *writer = (struct context_writer){0};
}
