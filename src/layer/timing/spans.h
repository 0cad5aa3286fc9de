/* SPDX-License-Identifier: MIT */
/* Decides where timestamps go. A span is the commands between two of them: one command, or as much
 * of a merged row as can be timed in one piece, because each timestamp disturbs the GPU. */
#pragma once

#include "queries.h"

/* command.probe of a span's first command holds its end, as an index among the recording's own
 * stamps, and how far its start lies before that: 0 if it could not be timed. */
#define PROBE_JOINED (1u << 30) /* instead: the command continues the span before it */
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
