/* SPDX-License-Identifier: MIT */
/* What the user is told when a trace buffer overflows. Sizes are for each shader engine. */
#pragma once

#include "result/wording.h"

/* For a cut trace that stays. `next_bytes` is 0 if no file could hold a larger buffer. */
void overflow_note(struct result_notes *notes, uint64_t buffer_bytes, uint64_t next_bytes);
void overflow_announce_retry(struct capture_extent extent, uint64_t buffer_bytes,
                             uint64_t next_bytes);
/* The retry has failed, or never ran. */
void overflow_announce_kept(const char *cut_path, uint64_t next_bytes);
