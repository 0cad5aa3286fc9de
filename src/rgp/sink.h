/* SPDX-License-Identifier: MIT */
/* Buffered output that remembers its first failure. A zeroed sink only counts, so that the code
 * that writes a thing also measures it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/descriptor.h"

#define SINK_BUFFER_SIZE ((size_t)256 * 1024)

struct sink {
    uint8_t *buffer; /* SINK_BUFFER_SIZE bytes, or NULL to count */
    size_t buffered;
    struct descriptor file;
    int result; /* 0 or -errno */
    uint64_t offset;
};

/* Large blocks bypass the buffer. */
void sink_put(struct sink *sink, const void *data, size_t size);

/* Writes zeros up to `offset`, which is not behind the sink's. */
void sink_pad_to(struct sink *sink, uint64_t offset);

/* Returns the sink's result. */
int sink_flush(struct sink *sink);

#define SINK_PUT_ARRAY(sink, items, count) sink_put(sink, items, (count) * sizeof(*(items)))
