/* SPDX-License-Identifier: MIT */
/* A timing file as a profile. */
#pragma once

#include "reader/profile.h"
#include "reader/records.h"
#include "settings/parse.h"

#define PROFILE_FOREIGN_CONTEXT 2

/* Fills a profile that has nothing but its context with the rows of `frames`, or with all if that
 * is NULL. Returns 0; PROFILE_FOREIGN_CONTEXT if the context turns out to be another capture's,
 * which spoils the profile; or -errno with the line and the cause. */
int profile_read_timing(struct profile *profile, const struct record_input *input,
                        const struct range_list *frames, struct error *error);
