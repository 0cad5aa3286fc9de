/* SPDX-License-Identifier: MIT */
/* Opens a capture of any kind, going by its bytes and not by its name. */
#pragma once

#include "reader/profile.h"
#include "settings/parse.h"

/* `frames` picks the frames to read, or is NULL for all. Returns 0, or -errno with the cause (not
 * the path). Always finish the profile. */
int profile_open(struct profile *profile, const char *path, const struct range_list *frames,
                 struct error *error);

/* Fills a profile whose `trace` is set and that is otherwise empty. `path` is the trace's. */
int profile_open_trace(struct profile *profile, const char *path, const struct range_list *frames,
                       struct error *error);

/* As profile_open(), for timing files alone. Of any other file, and of one that cannot be read, it
 * returns PROFILE_NOT_TEXT: the trace reader says what is wrong with those. */
#define PROFILE_NOT_TEXT 1
int profile_open_timing(struct profile *profile, const char *path, const struct range_list *frames,
                        struct error *error);
