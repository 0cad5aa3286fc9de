/* SPDX-License-Identifier: MIT */
/* A profile in the trace-event JSON format, which ui.perfetto.dev opens. */
#pragma once

#include <stdio.h>

#include "util/message.h"

/* `profile` is a `struct profile`. Returns 0 or -ENOMEM. */
int perfetto_write(FILE *file, const void *profile, struct error *error);
