/* SPDX-License-Identifier: MIT */
/* A CSV file as a stream of records that know their line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/message.h"

#define RECORD_MAX_FIELDS 256
#define RECORD_MAX_SIZE ((size_t)16 << 20)

struct record_field {
    const char *text; /* terminated, and without other NULs */
    size_t length;
};

struct record {
    uint64_t line;     /* where it begins, from 1 */
    bool unterminated; /* the file ends in it */
    size_t count;      /* of fields, the empty ones at its end included */
    struct record_field fields[RECORD_MAX_FIELDS];
};

/* The start of a file, already read to see what it is, and the stream with the rest. */
struct record_input {
    const char *head;
    size_t head_size;
    FILE *rest; /* may be NULL */
};

/* Calls `visit` for each record with a field that is not empty, until it fails. Returns 0 or
 * -errno. */
int records_read(const struct record_input *input, char separator,
                 int (*visit)(void *context, const struct record *record), void *context,
                 struct error *error);

/* Sets "line N: ..." and returns -EBADMSG. */
int record_error(struct error *error, uint64_t line, const char *format, ...) PRINTF_LIKE(3, 4);
