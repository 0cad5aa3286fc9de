/* SPDX-License-Identifier: MIT */
/* The walker. It reads the IBs that a job gives one ring, follows their chains and calls, and lists
 * the points at which a copy may differ from them. It refuses what it does not understand. */
#pragma once

#include "rewrite/shader_set.h"
#include "sqtt/chip.h"
#include "sqtt/pm4.h"
#include "util/array.h"

/* A stream is refused past this size, which also ends a chain that loops. */
#define STREAM_MAX_DWORDS (UINT32_C(1) << 26)

struct stream_source {
    enum gfx_level level;
    uint32_t shader_window; /* Bits 63:32 of the shaders' addresses. */
    enum ray_arguments ray_arguments;
    /* An anchor is a COPY_DATA of an immediate value into this range. */
    uint64_t anchors_address, anchors_bytes;
    /* Copies all the dwords or fails. It must fail for memory that the GPU may still write. */
    bool (*read)(void *user, uint64_t address, uint32_t *to, uint32_t dwords);
    void *user;
};

enum stream_step_kind {
    STREAM_ANCHOR,
    /* A draw or dispatch, with all that must stay next to it: the rest of its COND_EXEC range,
     * the draws that share its waves, and GFX12's workaround event. */
    STREAM_WORK,
    STREAM_CHAIN,     /* It leads to the next command buffer, or to a further IB of the same one. */
    STREAM_LINK,      /* A call, a return, or a chain between them. */
    STREAM_GENERATED, /* A call of commands that the GPU writes. */
    STREAM_END,       /* Of a submitted IB. Its packet, if any, chains to generated commands. */
};

/* What a draw does to its targets, if it is one of the driver's own. */
enum stream_effect {
    STREAM_EFFECT_UNKNOWN,
    /* Its pixel shader has no inputs, so it can only clear. */
    STREAM_CLEARS_COLOR,
    STREAM_CLEARS_DEPTH_STENCIL,
    STREAM_BLITS, /* From another image: a copy, a blit or a resolve. */
    /* Layout transitions */
    STREAM_EXPANDS_DEPTH_STENCIL,
    STREAM_DECOMPRESSES_DCC,
    STREAM_DECOMPRESSES_FMASK,
    STREAM_ELIMINATES_FAST_CLEAR,
    STREAM_EFFECT_COUNT,
};

/* Dwords from `start` to `offset` are plain packets; the step's own follow, up to `end`. */
struct stream_step {
    uint64_t flushes; /* MARKER_FLUSH_* of the plain packets. */
    uint32_t start, offset, end;
    uint8_t kind;
    bool is_compute;  /* Work: it launches the compute stage. */
    uint8_t effect;   /* Work: an enum stream_effect. */
    bool loses_track; /* End: unread commands run next, so the registers become unknown. */
    union {
        uint32_t anchor; /* Its value. */
        uint32_t ib;     /* End: the number given to stream_append. */
        struct {
            uint32_t first; /* The offset of the first draw or dispatch packet. */
            uint32_t packets, instances;
            uint32_t shaders; /* Index into the stream's `shaders`. */
        } work;
    };
};

struct shader_tracker;

#define STREAM_RECENT_SETS 251u

struct stream {
    struct stream_source source;
    ARRAY_OF(uint32_t) dwords;
    ARRAY_OF(struct stream_step) steps; /* In the order in which they run. */
    ARRAY_OF(struct shader_set) shaders;
    uint32_t recent_sets[STREAM_RECENT_SETS]; /* Indices into `shaders`, by a hash; may be stale. */
    uint32_t chain_flags; /* PM4_IB_PREEMPTIBLE if one of the driver's chains has it. */
    struct shader_tracker *tracker;
};

enum stream_result {
    STREAM_OK,
    STREAM_UNREADABLE,
    STREAM_UNKNOWN_PACKET,
    STREAM_MALFORMED,
    STREAM_TOO_LARGE,
    STREAM_OUT_OF_MEMORY,
};

/* Completes "could not be marked because ...". */
const char *stream_result_text(enum stream_result result);

/* False when out of memory. */
bool stream_init(struct stream *stream, const struct stream_source *source);
void stream_finish(struct stream *stream);

/* Empties the stream for another job, and keeps its memory. */
void stream_reset(struct stream *stream);

/* Reads the next IB. One that is refused, or has neither work nor anchors, adds no steps. */
enum stream_result stream_append(struct stream *stream, uint64_t address, uint32_t dwords,
                                 uint32_t ib);

/* The first work from `step` on, or `until`. */
static inline const struct stream_step *stream_next_work(const struct stream_step *step,
                                                         const struct stream_step *until)
{
    while (step < until && step->kind != STREAM_WORK)
        step++;
    return step;
}
