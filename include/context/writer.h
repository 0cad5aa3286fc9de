/* SPDX-License-Identifier: MIT */
/* Builds a context file's records in memory. A failure is kept, and returned by context_flush().
 * Numbers are whole, so that the program's locale cannot change them. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"
#include "util/descriptor.h"

/* Zero-initialise it. */
struct context_writer {
    ARRAY_OF(char) text;
    bool needs_comma;
    int status;
};

void context_writer_finish(struct context_writer *writer);

void context_begin_record(struct context_writer *writer, const char *type);
void context_end_record(struct context_writer *writer);

/* `key` is NULL for an item of an array. */
void context_uint(struct context_writer *writer, const char *key, uint64_t value);
void context_int(struct context_writer *writer, const char *key, int64_t value);
void context_bool(struct context_writer *writer, const char *key, bool value);
/* As the text "0x00000000000000ab", since many JSON readers round numbers above 2^53. */
void context_hash(struct context_writer *writer, const char *key, uint64_t value);
/* Bytes that are not UTF-8 become U+FFFD. */
void context_text(struct context_writer *writer, const char *key, const char *text);
/* As text, with two hexadecimal digits for each byte. */
void context_bytes(struct context_writer *writer, const char *key, const void *bytes, size_t size);
void context_begin_array(struct context_writer *writer, const char *key);
void context_end_array(struct context_writer *writer);
void context_begin_object(struct context_writer *writer, const char *key);
void context_end_object(struct context_writer *writer);

/* Appends the records so far to a file. Call it between records. Returns 0 or -errno. */
int context_flush(struct context_writer *writer, struct descriptor file);
