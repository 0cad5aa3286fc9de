/* SPDX-License-Identifier: MIT */
#include "reader/open.h"

#include <errno.h>

#include "cpu_timeline.h"
#include "passes.h"
#include "reader/timing.h"
#include "timing_row.h"
#include "trace.h"

/* Adds what needs both the capture and its context file. */
static int complete(struct profile *profile, const struct range_list *frames, struct error *error)
{
    if (!profile->cut_off)
        profile->cut_off = context_cut_off(&profile->context);
    if (profile->cut_off &&
        notes_add(&profile->notes, error, "the capture was cut off: %s", profile->cut_off) < 0)
        return -ENOMEM;
    bool done = profile_find_passes(profile) && profile_add_cpu_timeline(profile, frames);
    return done ? 0 : profile_out_of_memory(error);
}

int profile_open_timing(struct profile *profile, const char *path, const struct range_list *frames,
                        struct error *error)
{
    *profile = (struct profile){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return PROFILE_NOT_TEXT;
    char head[16384];
    struct record_input input = {head, fread(head, 1, sizeof(head), file), file};
    int result = timing_is_text(head, input.head_size)
                     ? profile_read_timing(profile, &input, frames, error)
                     : PROFILE_NOT_TEXT;
    fclose(file);
    if (result == 0)
        result = context_read(&profile->context, path, error);
    return result != 0 ? result : complete(profile, frames, error);
}

int profile_open_trace(struct profile *profile, const char *path, struct error *error)
{
    int result = context_read(&profile->context, path, error);
    if (result == 0)
        result = profile_read_trace(profile, error);
    return result != 0 ? result : complete(profile, NULL, error);
}

int profile_open(struct profile *profile, const char *path, const struct range_list *frames,
                 struct error *error)
{
    int result = profile_open_timing(profile, path, frames, error);
    if (result != PROFILE_NOT_TEXT)
        return result;
    result = analysis_open(path, &profile->trace, error);
    if (result == 0 && frames)
        return error_set(error, -EINVAL,
                         "a trace is read whole; leave out --frame, or use `--by frame`");
    return result != 0 ? result : profile_open_trace(profile, path, error);
}
