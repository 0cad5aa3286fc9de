/* SPDX-License-Identifier: MIT */
/* Formats rows as CSV, whatever the locale, and writes them in large pieces of whole rows. */
#pragma once

#include <stddef.h>

#include "row.h"
#include "util/descriptor.h"

struct row_file {
    struct row_sink sink;
    struct descriptor descriptor;
    int status; /* the first failed write's -errno; later rows are dropped */
    uint64_t row_count, written_bytes;
    size_t used;
    char buffer[256 * 1024];
};

/* Begins with the line of headings. `fd` stays the caller's. */
void row_file_init(struct row_file *file, struct descriptor descriptor);
/* Returns `status`. */
int row_file_flush(struct row_file *file);
