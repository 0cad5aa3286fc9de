/* SPDX-License-Identifier: MIT */
/* A timing file as a profile. */
#pragma once

#include "reader/profile.h"
#include "reader/records.h"
#include "settings/parse.h"

/* Fills an empty profile with the rows of `frames`, or with all if that is NULL. Returns 0, or
 * -errno with the line and the cause. */
int profile_read_timing(struct profile *profile, const struct record_input *input,
                        const struct range_list *frames, struct error *error);
