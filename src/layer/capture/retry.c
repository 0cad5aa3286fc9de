/* SPDX-License-Identifier: MIT */
#include "retry.h"

#include <string.h>

#include "result/overflow.h"

/* A retry captures later work, which must be like the first. Frame 0 holds the program's start-up,
 * and one submit need not resemble the next. */
static bool work_repeats(const struct session_capture *current)
{
    return current->capture.by_frame && current->capture.first != 0 && !current->history->is_ending;
}

bool retry_after_overflow(struct session_capture *current)
{
    struct capture *capture = &current->capture;
    struct request *request = &current->request;
    if (capture->next_buffer_size_bytes > current->history->buffer_size_bytes)
        current->history->buffer_size_bytes = capture->next_buffer_size_bytes;

    if (capture->next_buffer_size_bytes && work_repeats(current))
        request->cut_path = strdup(capture->output.path);
    if (!request->cut_path) {
        overflow_note(&capture->notes, capture->buffer_size_bytes, capture->next_buffer_size_bytes);
        return false;
    }

    request->device = capture->device;
    request->buffer_size_bytes = current->history->buffer_size_bytes;
    request->control.count = current->range.last - current->range.first + 1;
    requests_post(request);
    overflow_announce_retry(session_capture_extent(current), capture->buffer_size_bytes,
                            request->buffer_size_bytes);
    return true;
}
