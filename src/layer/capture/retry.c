/* SPDX-License-Identifier: MIT */
#include "retry.h"

#include <string.h>

#include "result/overflow.h"

/* With no more memory free, a retry would get the same buffer. */
static bool retry_can_help(const struct session_capture *current)
{
    const struct overflow *overflow = &current->capture.overflow;
    return overflow->next_bytes && !overflow->lacked_memory &&
           capture_work_recurs(&current->capture) && !current->history->is_ending;
}

bool retry_after_overflow(struct session_capture *current)
{
    struct capture *capture = &current->capture;
    struct request *request = &current->request;
    if (capture->overflow.next_bytes > current->history->buffer_size_bytes)
        current->history->buffer_size_bytes = capture->overflow.next_bytes;

    if (retry_can_help(current))
        request->overflowed_path = strdup(capture->output.path);
    if (!request->overflowed_path) {
        overflow_note(&capture->notes, &capture->overflow);
        return false;
    }

    request->device = capture->device;
    request->buffer_size_bytes = current->history->buffer_size_bytes;
    request->control.count = current->range.last - current->range.first + 1;
    requests_post(request);
    overflow_announce_retry(session_capture_extent(current), capture->overflow.buffer_bytes,
                            request->buffer_size_bytes);
    return true;
}
