/* SPDX-License-Identifier: MIT */
/* Writes IBs into the client's blocks, chaining from one to the next, and our packets into them. */
#pragma once

#include <string.h>

#include "rewrite/copier.h"
#include "util/macros.h"

struct ib_writer {
    enum gfx_level level;
    enum pm4_ring ring;
    const struct copier_client *client;
    uint32_t chain_flags;
    uint32_t register_flags;   /* For the header of a write to a user-data register. */
    enum stream_result result; /* After a failure nothing is written. */

    struct copier_block block; /* It begins at the piece of the chain that is being written. */
    uint32_t *next, *end;      /* Of the room in that piece. NULL between IBs. */
    uint32_t *chain_size;      /* Of the chain packet that leads to this piece, if there is one. */
    struct copier_ib ib;
};

/* Starts on the IBs of another stream, in what is left of the current block. */
void ib_writer_begin(struct ib_writer *writer, enum pm4_ring ring, uint32_t chain_flags);

bool ib_writer_grow(struct ib_writer *writer, uint32_t dwords);

/* Room for `dwords` that will not be split, or NULL. */
static inline uint32_t *ib_writer_reserve(struct ib_writer *writer, uint32_t dwords)
{
    if (UNLIKELY(dwords * sizeof(uint32_t) > (uintptr_t)writer->end - (uintptr_t)writer->next) &&
        !ib_writer_grow(writer, dwords))
        return NULL;
    uint32_t *to = writer->next;
    writer->next += dwords;
    return to;
}

static inline void ib_writer_put(struct ib_writer *writer, const uint32_t *from, uint32_t dwords)
{
    uint32_t *to = dwords ? ib_writer_reserve(writer, dwords) : NULL;
    if (to)
        memcpy(to, from, dwords * sizeof(*to));
}

/* These write into room that was reserved, and give the end of what they wrote. */
static inline uint32_t *ib_write_user_data(const struct ib_writer *writer, uint32_t *to,
                                           uint32_t address, const uint32_t *values, uint32_t count)
{
    to[0] = pm4_header(PM4_SET_UCONFIG_REG, 1 + count) | writer->register_flags;
    to[1] = (address - PM4_UCONFIG_REGISTERS) / 4;
    memcpy(to + 2, values, count * sizeof(*to));
    return to + 2 + count;
}

static inline uint32_t *ib_write_marker(const struct ib_writer *writer, uint32_t *to,
                                        const uint32_t *marker, uint32_t dwords)
{
    for (; dwords >= MARKER_DWORDS_PER_PACKET; dwords -= MARKER_DWORDS_PER_PACKET) {
        to = ib_write_user_data(writer, to, MARKER_REGISTER, marker, MARKER_DWORDS_PER_PACKET);
        marker += MARKER_DWORDS_PER_PACKET;
    }
    return dwords ? ib_write_user_data(writer, to, MARKER_REGISTER, marker, 1) : to;
}

/* The room that the packets of a marker take. */
#define IB_MARKER_DWORDS(dwords)                                                                   \
    ((dwords) + 2 * (((dwords) + MARKER_DWORDS_PER_PACKET - 1) / MARKER_DWORDS_PER_PACKET))

static inline void ib_writer_marker(struct ib_writer *writer, const uint32_t *marker,
                                    uint32_t dwords)
{
    uint32_t *to = ib_writer_reserve(writer, IB_MARKER_DWORDS(dwords));
    if (to)
        ib_write_marker(writer, to, marker, dwords);
}

/* Writes a marker whose dwords are the remaining arguments. */
#define IB_WRITER_MARKER(writer, ...)                                                              \
    do {                                                                                           \
        const uint32_t marker_[] = {__VA_ARGS__};                                                  \
        ib_writer_marker(writer, marker_, ARRAY_LENGTH(marker_));                                  \
    } while (0)

void ib_writer_label(struct ib_writer *writer, enum marker_label kind, const char *text);

void ib_writer_enable_counters(struct ib_writer *writer);

/* The GPU's clock as the packet is read, or once all earlier work has ended. */
void ib_writer_timestamp_top(struct ib_writer *writer, uint64_t address);
void ib_writer_timestamp_bottom(struct ib_writer *writer, uint64_t address);

/* Ends the IB, with `chain` as its last packet unless that is NULL. The next write starts another.
 */
struct copier_ib ib_writer_end(struct ib_writer *writer, const uint32_t *chain);
