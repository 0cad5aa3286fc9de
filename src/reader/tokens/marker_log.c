/* SPDX-License-Identifier: MIT */
#include "reader/marker_log.h"

#include <errno.h>
#include <stdlib.h>

/* "\0ROC": ROCm's profiler opens its own use of the registers with it. */
#define ROCM_SIGNATURE 0x434F5200u

static bool is_label_with_text(uint32_t head)
{
    return marker_get(MARKER_ID, head) == MARKER_LABEL &&
           marker_get(MARKER_LABEL_KIND, head) != MARKER_LABEL_POP;
}

/* In dwords, without a label's text; 0 for an unknown marker. */
static uint32_t fixed_length(uint32_t head)
{
    static const uint8_t lengths[16] = {
        [MARKER_EVENT] = 3,         [MARKER_COMMANDS_START] = 4, [MARKER_COMMANDS_END] = 3,
        [MARKER_BARRIER_START] = 2, [MARKER_BARRIER_END] = 2,    [MARKER_LAYOUT_TRANSITION] = 2,
        [MARKER_CALL] = 1,          [MARKER_BIND] = 3,
    };
    uint32_t id = marker_get(MARKER_ID, head);
    if (id == MARKER_LABEL)
        return is_label_with_text(head) ? 2 : 1;
    if (lengths[id] == 0)
        return 0;
    bool has_size = id == MARKER_EVENT && head & MARKER_EVENT_HAS_SIZE;
    return lengths[id] + (has_size ? 3u : 0u) + marker_get(MARKER_EXTRA_DWORDS, head);
}

/* After lost packets, the next dword may be from the middle of a marker. A zero there looks like
 * the head of a draw, and a label's text can look like anything. So only three heads that are
 * unlikely to arise by chance are trusted: those of a dispatch, an API call and a command buffer's
 * start. */
static bool is_likely_head(const struct sqtt_record *userdata)
{
    uint32_t head = userdata->userdata.value, id = marker_get(MARKER_ID, head);
    if (!userdata->userdata.may_begin_marker || head & MARKER_EXTRA_DWORDS)
        return false;
    if (id == MARKER_EVENT)
        return head & MARKER_EVENT_HAS_SIZE &&
               marker_event_name(marker_get(MARKER_EVENT_TYPE, head));
    if (id == MARKER_CALL)
        return head >> 28 == 0 && marker_call_name(marker_get(MARKER_CALL_TYPE, head));
    return id == MARKER_COMMANDS_START && marker_get(MARKER_COMMANDS_FAMILY, head) < 2;
}

static bool begins_marker(struct marker_log *log, struct marker_pipe *pipe,
                          const struct sqtt_record *userdata)
{
    pipe->holds_no_markers |= userdata->userdata.value == ROCM_SIGNATURE;
    if (pipe->out_of_step && is_likely_head(userdata))
        pipe->out_of_step = false;
    if (pipe->holds_no_markers || pipe->out_of_step || !fixed_length(userdata->userdata.value)) {
        log->stray_dwords++;
        return false;
    }
    pipe->began = userdata->time;
    return true;
}

int marker_log_add(struct marker_log *log, const struct sqtt_record *userdata)
{
    struct marker_pipe *pipe = &log->pipes[userdata->pipe];
    if (pipe->dwords.count == pipe->finished && !begins_marker(log, pipe, userdata))
        return 0;
    uint32_t *dword = pipe->dwords.count < UINT32_MAX ? ARRAY_PUSH(&pipe->dwords) : NULL;
    if (!dword)
        return -ENOMEM;
    *dword = userdata->userdata.value;

    const uint32_t *dwords = pipe->dwords.items + pipe->finished;
    size_t length = pipe->dwords.count - pipe->finished;
    if (length < fixed_length(dwords[0]) ||
        (is_label_with_text(dwords[0]) && (uint64_t)(length - 2) * 4 < dwords[1]))
        return 0;

    uint32_t id = marker_get(MARKER_ID, dwords[0]);
    if (id == MARKER_CALL || id == MARKER_LAYOUT_TRANSITION) {
        pipe->dwords.count = pipe->finished;
        return 0;
    }
    pipe->open_command_buffers += id == MARKER_COMMANDS_START;
    pipe->open_command_buffers -= id == MARKER_COMMANDS_END && pipe->open_command_buffers > 0;
    pipe->is_between_command_buffers = id == MARKER_COMMANDS_END && pipe->open_command_buffers == 0;
    pipe->open_events = pipe->open_command_buffers > 0 && (pipe->open_events || id == MARKER_EVENT);

    struct logged_marker *marker = ARRAY_PUSH(&log->markers);
    if (!marker)
        return -ENOMEM;
    *marker = (struct logged_marker){
        .time = pipe->began,
        .pipe = userdata->pipe,
        .offset = (uint32_t)pipe->finished,
    };
    pipe->finished = pipe->dwords.count;
    return 1;
}

void marker_log_lose_step(struct marker_log *log)
{
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++) {
        log->pipes[i].dwords.count = log->pipes[i].finished;
        log->pipes[i].open_command_buffers = 0;
        log->pipes[i].open_events = false;
        log->pipes[i].out_of_step = true;
    }
}

bool marker_log_is_unfinished(const struct marker_log *log)
{
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        if (log->pipes[i].dwords.count != log->pipes[i].finished || log->pipes[i].open_events)
            return true;
    return false;
}

void marker_log_finish(struct marker_log *log)
{
    free(log->markers.items);
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        free(log->pipes[i].dwords.items);
}

enum event_work event_work_of(uint32_t head)
{
    switch (marker_get(MARKER_EVENT_TYPE, head)) {
    case MARKER_EVENT_DRAW: /* tinygrad marks its dispatches with this type and a size */
        return head & MARKER_EVENT_HAS_SIZE ? EVENT_DISPATCHES : EVENT_DRAWS;
    case MARKER_EVENT_DRAW_INDEXED:
    case MARKER_EVENT_DRAW_INDIRECT:
    case MARKER_EVENT_DRAW_INDEXED_INDIRECT:
    case MARKER_EVENT_DRAW_INDIRECT_COUNT_AMD:
    case MARKER_EVENT_DRAW_INDEXED_INDIRECT_COUNT_AMD:
    case MARKER_EVENT_DRAW_INDIRECT_COUNT:
    case MARKER_EVENT_DRAW_INDEXED_INDIRECT_COUNT:
    case MARKER_EVENT_DRAW_MESH_TASKS:
    case MARKER_EVENT_DRAW_MESH_TASKS_INDIRECT:
    case MARKER_EVENT_DRAW_MESH_TASKS_INDIRECT_COUNT:
        return EVENT_DRAWS;
    case MARKER_EVENT_DISPATCH:
    case MARKER_EVENT_DISPATCH_INDIRECT:
    case MARKER_EVENT_TRACE_RAYS:
    case MARKER_EVENT_TRACE_RAYS_INDIRECT:
        return EVENT_DISPATCHES;
    default:
        return EVENT_DOES_EITHER;
    }
}
