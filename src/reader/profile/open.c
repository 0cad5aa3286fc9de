/* SPDX-License-Identifier: MIT */
#include "reader/open.h"

#include <errno.h>

#include "reader/timing.h"
#include "timing_row.h"
#include "trace.h"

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
    return result != 0 ? result : context_read(&profile->context, path, error);
}

int profile_open(struct profile *profile, const char *path, const struct range_list *frames,
                 struct error *error)
{
    int result = profile_open_timing(profile, path, frames, error);
    if (result != PROFILE_NOT_TEXT)
        return result;
    result = analysis_open(path, &profile->trace, error);
    if (result == 0 && frames)
        return error_set(error, -EINVAL, "a trace does not number its frames; leave out --frame");
    if (result == 0)
        result = context_read(&profile->context, path, error);
    return result != 0 ? result : profile_read_trace(profile, error);
}
