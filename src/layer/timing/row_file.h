/* SPDX-License-Identifier: MIT */
/* Formats rows as CSV, whatever the locale, and writes them in large pieces of whole rows.
 *
 * Until it is marked whole, the file ends in a row whose gap is "cut off". Each write replaces that
 * row and adds it again, so the file says that it is unfinished whenever the writing stops. */
#pragma once

#include <stddef.h>

#include "row.h"
#include "util/descriptor.h"

struct row_tally {
    uint64_t rows;
    uint64_t frame, submit; /* of the last */
};

struct row_file {
    struct row_sink sink;
    /* Optional. Called before a row makes it write a full buffer. */
    void (*before_overflow)(struct row_file *file);
    struct descriptor descriptor;
    int status; /* the first failed write's -errno; later rows are dropped */
    struct row_tally taken, written;
    uint64_t written_bytes; /* without the cut-off row */
    size_t used;
    char buffer[256 * 1024];
};

/* Begins with the line of headings. The descriptor stays the caller's. */
void row_file_init(struct row_file *file, struct descriptor descriptor);
/* These return `status`. */
int row_file_flush(struct row_file *file);
int row_file_mark_whole(struct row_file *file);
