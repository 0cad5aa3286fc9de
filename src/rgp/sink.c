/* SPDX-License-Identifier: MIT */
#include "sink.h"

#include <string.h>

int sink_flush(struct sink *sink)
{
    if (sink->result == 0 && sink->buffered > 0)
        sink->result = descriptor_write(sink->file, sink->buffer, sink->buffered);
    sink->buffered = 0;
    return sink->result;
}

void sink_put(struct sink *sink, const void *data, size_t size)
{
    sink->offset += size;
    if (!sink->buffer || size == 0)
        return;
    if (size > SINK_BUFFER_SIZE - sink->buffered)
        sink_flush(sink);
    if (size <= SINK_BUFFER_SIZE) {
        memcpy(sink->buffer + sink->buffered, data, size);
        sink->buffered += size;
    } else if (sink->result == 0) {
        sink->result = descriptor_write(sink->file, data, size);
    }
}

void sink_pad_to(struct sink *sink, uint64_t offset)
{
    static const uint8_t zeros[1024];
    while (sink->buffer && sink->offset < offset) {
        uint64_t left = offset - sink->offset;
        sink_put(sink, zeros, left < sizeof(zeros) ? (size_t)left : sizeof(zeros));
    }
    sink->offset = offset;
}
