/* SPDX-License-Identifier: MIT */
#include "recent_frames.h"

#include <utlist.h>

#include "trigger/triggers.h"

/* Half of the backlog that readback.c allows, towards which these count. */
#define MAX_KEPT_BYTES ((size_t)64 << 20)

static size_t kept_bytes(const struct readback *readback)
{
    size_t size = readback->size_bytes;
    for (size_t i = 0; i < readback->timed.execution_count; i++) {
        const struct recording *recording = readback->executions[i].recording;
        if (recording)
            size += recording->commands.count * sizeof(struct command) + recording->text.count;
    }
    return size;
}

static void drop_oldest(struct recent_frames *recent)
{
    struct readback *oldest = recent->oldest;
    DL_DELETE(recent->oldest, oldest);
    recent->size_bytes -= kept_bytes(oldest);
    recent->first_whole_frame = oldest->timed.frame + 1;
    readback_destroy(oldest);
}

/* The output gets a copy of the labels, since the next excerpt may hold this submission too. */
static void write_readback(const struct readback *readback, struct timing_output *output)
{
    struct timed_submission timed = readback->timed;
    struct label_stack labels = {0};
    if (timed.open_labels) {
        label_stack_copy(&labels, timed.open_labels);
        timed.open_labels = &labels;
    }
    timing_output_add(output, &timed);
    label_stack_finish(&labels);
}

void recent_frames_add(struct recent_frames *recent, struct readback *readback,
                       struct timing_output *output)
{
    if (output)
        write_readback(readback, output);
    recent->size_bytes += kept_bytes(readback);
    while (recent->oldest &&
           (recent->size_bytes > MAX_KEPT_BYTES ||
            recent->oldest->timed.frame + HITCH_FRAMES_BEFORE < readback->timed.frame))
        drop_oldest(recent);
    DL_APPEND(recent->oldest, readback);
}

void recent_frames_write(const struct recent_frames *recent, uint64_t first_frame,
                         struct timing_output *output)
{
    for (uint64_t frame = first_frame; frame < recent->first_whole_frame; frame++) {
        struct timed_submission lost = recent->oldest->timed;
        lost.frame = frame;
        lost.open_labels = NULL;
        lost.execution_count = 1;
        lost.executions = &(struct timed_execution){.gap = GAP_NOT_KEPT};
        timing_output_add(output, &lost);
    }
    const struct readback *readback;
    DL_FOREACH (recent->oldest, readback) {
        if (readback->timed.frame >= first_frame)
            write_readback(readback, output);
    }
}

void recent_frames_finish(struct recent_frames *recent)
{
    while (recent->oldest)
        drop_oldest(recent);
}
