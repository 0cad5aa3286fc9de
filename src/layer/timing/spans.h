/* SPDX-License-Identifier: MIT */
/* Decides where timestamps go. A span is the commands between two of them: one command, or as much
 * of a merged row as can be timed in one piece, because each timestamp disturbs the GPU. */
#pragma once

#include "queries.h"

/* The `probe` of a span's first command holds two numbers: the index of the span's end among the
 * recording's own stamps, and how many stamps earlier its start is. The second is 0 if the span
 * could not be timed. A later command of the span has PROBE_JOINED, or the core's PROBE_MERGED. */
#define PROBE_JOINED (1u << 30)
/* Added to the two numbers if the layer put a barrier before the command. */
#define PROBE_ISOLATED (1u << 31)

static inline bool probe_is_joined(uint32_t probe)
{
    return probe == PROBE_MERGED || probe == PROBE_JOINED;
}

static inline bool probe_is_isolated(uint32_t probe)
{
    return probe != PROBE_MERGED && (probe & PROBE_ISOLATED);
}

static inline uint32_t probe_of_span(uint32_t start, uint32_t end)
{
    return (end - start) * MAX_STAMPS + end;
}

static inline uint32_t probe_end(uint32_t probe)
{
    return probe % MAX_STAMPS;
}

static inline uint32_t probe_start_distance(uint32_t probe)
{
    return probe % PROBE_JOINED / MAX_STAMPS;
}

/* The back end's probe functions. */
bool spans_begin(struct recording *recording);
void spans_before(struct recording *recording, struct command *command);
void spans_after(struct recording *recording, struct command *command);
void spans_end(struct recording *recording);
