/* SPDX-License-Identifier: MIT */
/* Cuts each pipe's sequence of user data into markers, and keeps those that the analysis reads. */
#pragma once

#include "reader/decoder.h"
#include "sqtt/marker.h"
#include "util/array.h"

struct logged_marker {
    uint64_t time; /* of its first dword */
    uint32_t pipe;
    uint32_t offset; /* in the pipe's dwords */
};

struct marker_pipe {
    ARRAY_OF(uint32_t) dwords;
    size_t finished; /* the dwords after these are of an unfinished marker */
    uint64_t began;  /* when that one began */
    uint64_t open_command_buffers;
    bool is_between_command_buffers; /* the last command buffer has ended */
    bool open_events;                /* an open command buffer holds an event */
    bool out_of_step;                /* the next dword may be from the middle of a marker */
    bool holds_no_markers;           /* another tool uses the registers */
};

/* Zero-initialise it. */
struct marker_log {
    ARRAY_OF(struct logged_marker) markers;
    struct marker_pipe pipes[SQTT_PIPE_COUNT];
    uint64_t stray_dwords; /* of no known marker */
};

/* Returns 1 if the dword completes a marker, which is then the last; else 0, or -ENOMEM. */
int marker_log_add(struct marker_log *log, const struct sqtt_record *userdata);
/* Tokens were lost: drops unfinished markers, and waits for a likely beginning. */
void marker_log_lose_step(struct marker_log *log);
/* Whether a marker, or a command buffer with events, has begun and not ended. RADV 26 stops its
 * traces inside an empty one. */
bool marker_log_is_unfinished(const struct marker_log *log);
void marker_log_finish(struct marker_log *log);

static inline const uint32_t *marker_log_dwords(const struct marker_log *log,
                                                const struct logged_marker *marker)
{
    return log->pipes[marker->pipe].dwords.items + marker->offset;
}

enum event_work {
    EVENT_DRAWS,
    EVENT_DISPATCHES,
    EVENT_DOES_EITHER, /* such as a copy, which the driver does with a shader of its own */
};

/* `head` is an event marker's first dword. */
enum event_work event_work_of(uint32_t head);
