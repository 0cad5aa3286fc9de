/* SPDX-License-Identifier: MIT */
/* A thread trace as a profile. */
#pragma once

#include "reader/profile.h"

/* Fills the rest of a profile whose `trace` is set. Returns 0 or -ENOMEM. */
int profile_read_trace(struct profile *profile, struct error *error);
