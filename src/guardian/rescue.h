/* SPDX-License-Identifier: MIT */
/* What the guardian does once the program has died. */
#pragma once

#include "record.h"

/* Ends the trace, gives back the GPU, writes the file and tells the user. `gpu_fd` is a duplicate
 * of the program's descriptor. Returns 0 if there is a file. */
int rescue(const struct guardian_record *record, int gpu_fd);
