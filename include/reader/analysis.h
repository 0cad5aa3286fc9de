/* SPDX-License-Identifier: MIT */
/* What a trace says: its events, labels, barriers and waves. Times are shader clock cycles, on one
 * time base for all engines, except in `struct engine_figures`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "reader/decoder.h"
#include "reader/real_time.h"
#include "util/array.h"
#include "util/message.h"

#define ANALYSIS_NONE UINT32_MAX /* in place of an index */
#define ANALYSIS_TIMELINE_BINS 2048
#define ANALYSIS_LIST_LIMIT 65536

struct analysis_work {
    uint64_t waves;
    uint64_t wave_cycles;
    /* Instructions are traced on one SIMD of each engine (GFX9: one CU), so they are a sample:
     * those of `traced_waves` waves. All zero where instruction tokens were off. */
    uint64_t traced_waves;
    uint64_t instructions[SQTT_CATEGORY_COUNT];
};

struct analysis_event {
    const char *name; /* static: "vkCmdDraw" */
    uint32_t api_type;
    uint32_t queue;    /* index into `queues` */
    uint32_t pipeline; /* index into `pipelines`, or ANALYSIS_NONE */
    /* The queue's graphics pipeline at the time, even if the event is not a draw. */
    uint32_t bound_graphics_pipeline;
    uint32_t label;                     /* the innermost open label, or ANALYSIS_NONE */
    uint32_t primary;                   /* index into `command_buffers`, or ANALYSIS_NONE */
    uint32_t command_buffer_id, number; /* from its marker; the buffer may be a secondary */
    uint32_t groups[3];                 /* a dispatch's size, where `has_groups` */
    bool has_groups;
    bool inferred;   /* it has graphics waves, whose event the tokens do not name */
    bool incomplete; /* the trace ends, or lost packets, while its waves run */
    uint64_t issued; /* when the command processor wrote its marker */
    /* First wave start to last wave end. Without waves both are `issued`: it has no GPU time. */
    uint64_t start, end;
    struct analysis_work work;
};

/* One region between a push and its pop, or a single point. A parent precedes its children. */
struct analysis_label {
    char *text;      /* the application's bytes: may be invalid UTF-8 or hold control characters */
    uint32_t parent; /* or ANALYSIS_NONE */
    uint32_t depth;  /* 0 is outermost */
    uint32_t queue;
    bool is_point; /* inserted: it is nobody's parent */
    bool unclosed; /* the trace ends before its pop */
    /* From the start of its first event to the end of its last; without events, its markers. */
    uint64_t start, end;
};

/* The time that the command processor spent between a barrier's two markers. */
struct analysis_barrier {
    uint32_t queue;
    uint32_t label;
    bool internal; /* the driver's own */
    uint32_t layout_transitions;
    uint64_t start, end;
};

/* One execution of a primary command buffer. */
struct analysis_command_buffer {
    uint32_t id; /* as in its markers and its queue event */
    uint64_t start;
};

struct analysis_pipeline {
    uint64_t hash;
    char *name; /* NULL if the file has none */
    uint64_t events;
};

struct analysis_queue {
    char name[16]; /* the hardware pipe: "graphics", "compute0" */
};

/* What one stream holds, in cycles from its own start. */
struct engine_figures {
    uint64_t wave_starts, wave_ends;
    uint64_t first_start, last_end; /* valid if there are starts, and ends */
    uint64_t register_writes, event_tokens, userdata_dwords, packet_losses;
    struct analysis_work work;
    /* These keep their first ANALYSIS_LIST_LIMIT entries. */
    ARRAY_OF(uint64_t) start_pcs;         /* of compute waves: distinct, ascending */
    ARRAY_OF(uint64_t) wave_instructions; /* per traced wave, in start order */
    ARRAY_OF(uint32_t) userdata;
};

/* Says what launched a pipe's traced waves, from `first_wave` up to that of the next entry. */
struct analysis_wave_range {
    uint64_t first_wave; /* counts all traced waves of the engine, in the order of their starts */
    uint64_t program;    /* the address of their compute shader, or 0 */
    uint32_t event;      /* or ANALYSIS_NONE */
    /* The events before this one were followed by a barrier that waited for shaders. */
    uint32_t first_unfinished_event;
    uint32_t owning_pipe; /* whose markers the events are; may differ from the wave tokens' pipe */
};

struct analysis_engine {
    uint32_t index;      /* the shader engine's number; 0 for a raw stream */
    const uint8_t *data; /* the raw stream, mapped until analysis_close() */
    size_t size;
    struct sqtt_format format;
    bool truncated; /* it ends inside a wave, a marker or a command buffer */
    ARRAY_OF(struct analysis_wave_range)
    wave_ranges[SQTT_PIPE_COUNT]; /* by the wave tokens' pipe */
    struct engine_figures figures;
    struct real_time real_time;
    /* Mean number of waves in flight in each bin of the timeline. */
    float occupancy[ANALYSIS_TIMELINE_BINS];
};

struct analysis_chip {
    char name[256];           /* empty for a raw stream */
    char generation[16];      /* "GFX10.3" */
    unsigned gfxip;           /* 10 */
    uint64_t shader_clock_hz; /* 0 if unknown, as are the next two */
    uint64_t memory_clock_hz;
    uint32_t wave_slots;           /* of all engines in the file together */
    bool shader_clock_is_measured; /* from the tokens, in place of what the file says */
};

struct rgp_file;

struct analysis {
    const struct rgp_file *container; /* NULL for a raw stream */
    uint64_t file_size;
    bool file_is_mapped; /* otherwise the caller keeps its bytes in memory */
    struct analysis_chip chip;
    bool decoded; /* false on GFX8, where engines have only their streams */

    ARRAY_OF(struct analysis_engine) engines;
    ARRAY_OF(struct analysis_queue) queues;
    ARRAY_OF(struct analysis_pipeline) pipelines;
    ARRAY_OF(struct analysis_event) events; /* in the order of their markers, as are the next two */
    ARRAY_OF(struct analysis_label) labels;
    ARRAY_OF(struct analysis_barrier) barriers;
    ARRAY_OF(struct analysis_command_buffer) command_buffers;
    struct analysis_work unattributed; /* waves that belong to no event */

    /* Sentences for the user: truncation, packet loss, faults of the file, why it has no events. */
    ARRAY_OF(char *) defects;
    bool damaged; /* the first defect is one for which analysis_open() refuses the file */

    /* One engine's, or NULL if none has a rate. Adding the offset to its cycles gives a time. */
    const struct real_time *real_time;
    uint64_t real_time_offset;

    uint64_t start, end; /* around all waves, events and barriers */
    /* Bin i of an engine's `occupancy` begins at start + i * bin_cycles. */
    uint64_t bin_cycles;
    uint32_t bin_count;
};

/* Reads an .rgp file or a raw stream, showing progress if stderr is a terminal. Returns 0, or
 * -errno with the offset and the cause (not the path) in `error`. */
int analysis_open(const char *path, struct analysis **analysis, struct error *error);

/* The same, but a cut or corrupt file gives what could be read, marked `damaged`. */
int analysis_salvage(const char *path, struct analysis **analysis, struct error *error);

/* Salvages bytes that the caller keeps until analysis_close(). */
int analysis_salvage_memory(const void *data, size_t size, struct analysis **analysis,
                            struct error *error);

/* Takes NULL too. */
void analysis_close(struct analysis *analysis);

/* Whether any engine recorded an instruction token. */
bool analysis_has_instructions(const struct analysis *analysis);

void analysis_work_add(struct analysis_work *sum, const struct analysis_work *work);
uint64_t analysis_work_instructions(const struct analysis_work *work);
