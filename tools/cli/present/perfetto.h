/* SPDX-License-Identifier: MIT */
/* A profile in the trace-event JSON format, which ui.perfetto.dev opens. */
#pragma once

#include <stdio.h>

#include "reader/profile.h"

/* Returns 0 or -ENOMEM. */
int perfetto_write(FILE *file, const struct profile *profile, struct error *error);
