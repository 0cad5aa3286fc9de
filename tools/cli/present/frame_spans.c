/* SPDX-License-Identifier: MIT */
#include "present/frame_spans.h"

#include <stdlib.h>
#include <sys/param.h>

struct frame_span *frame_spans_create(const struct profile *profile)
{
    struct frame_span *spans = calloc(names_end(&profile->names[DIMENSION_FRAME]), sizeof(*spans));
    for (size_t i = 0; spans && i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        struct frame_span *span = &spans[event->name[DIMENSION_FRAME]];
        if (!event->timed || event->name[DIMENSION_FRAME] == NAME_NONE)
            continue;
        span->start = span->is_known ? MIN(span->start, event->start) : event->start;
        span->end = MAX(span->end, event->end);
        span->is_known = true;
    }
    for (size_t i = 0; spans && i < profile->cpu.frames.count; i++) {
        const struct cpu_frame *frame = &profile->cpu.frames.items[i];
        /* A frame starts by the GPU's clock and lasts by the CPU's, so it can overlap the next. */
        int64_t end = frame->end;
        if (i + 1 < profile->cpu.frames.count && frame[1].start >= frame->start)
            end = MIN(end, frame[1].start);
        spans[frame->name] =
            (struct frame_span){.is_known = true, .start = frame->start, .end = end};
    }
    return spans;
}
