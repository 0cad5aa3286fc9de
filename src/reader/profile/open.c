/* SPDX-License-Identifier: MIT */
#include "reader/open.h"

#include <errno.h>
#include <string.h>

#include "context/format.h"
#include "cpu_timeline.h"
#include "passes.h"
#include "reader/pipeline_names.h"
#include "reader/timing.h"
#include "timing_row.h"
#include "trace.h"
#include "trace_frames.h"

/* Adds what needs both the capture and its context file. */
static int complete(struct profile *profile, const struct range_list *frames, struct error *error)
{
    if (!profile->cut_off)
        profile->cut_off = context_cut_off(&profile->context);
    if (profile->cut_off &&
        notes_add(&profile->notes, error, "the capture was cut off: %s", profile->cut_off) < 0)
        return -ENOMEM;
    bool done = profile_name_pipelines(profile, &profile->context.pipelines) &&
                profile_find_passes(profile) && profile_add_cpu_timeline(profile, frames);
    return done ? 0 : profile_out_of_memory(error);
}

static int read_timing(struct profile *profile, FILE *file, const char *context_of,
                       const struct range_list *frames, struct error *error)
{
    char head[16384];
    struct record_input input = {
        .head = head, .head_size = fread(head, 1, sizeof(head), file), .rest = file};
    if (!timing_is_text(head, input.head_size))
        return PROFILE_NOT_TEXT;
    if (head[0] == '{' && memmem(head, input.head_size, CONTEXT_FORMAT, strlen(CONTEXT_FORMAT)))
        return error_set(error, -EINVAL, "it is a context file; name the .csv or .rgp beside it");
    int result = context_of ? context_read(&profile->context, context_of, error) : 0;
    return result != 0 ? result : profile_read_timing(profile, &input, frames, error);
}

int profile_open_timing(struct profile *profile, const char *path, const struct range_list *frames,
                        struct error *error)
{
    *profile = (struct profile){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return PROFILE_NOT_TEXT;
    int result = read_timing(profile, file, path, frames, error);
    if (result == PROFILE_FOREIGN_CONTEXT) {
        profile_finish(profile);
        result = fseek(file, 0, SEEK_SET) == 0
                     ? read_timing(profile, file, NULL, frames, error)
                     : error_set(error, -EINVAL, "the context file beside it is another capture's");
        if (result == 0)
            result = notes_add(&profile->notes, error,
                               "the context file beside it is ignored: it belongs to another "
                               "capture, or this one has lost its first row");
    }
    fclose(file);
    return result != 0 ? result : complete(profile, frames, error);
}

int profile_open_trace(struct profile *profile, const char *path, const struct range_list *frames,
                       struct error *error)
{
    int result = context_read(&profile->context, path, error);
    if (result == 0)
        result = profile_read_trace(profile, error);
    if (result == 0 && frames)
        result = trace_keep_frames(profile, frames, error);
    return result != 0 ? result : complete(profile, frames, error);
}

int profile_open(struct profile *profile, const char *path, const struct range_list *frames,
                 struct error *error)
{
    int result = profile_open_timing(profile, path, frames, error);
    if (result != PROFILE_NOT_TEXT)
        return result;
    result = analysis_open(path, &profile->trace, error);
    return result != 0 ? result : profile_open_trace(profile, path, frames, error);
}
