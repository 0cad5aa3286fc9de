/* SPDX-License-Identifier: MIT */
/* What the user is told when a trace buffer overflows. Sizes are for each shader engine. */
#pragma once

#include "result/wording.h"

struct overflow {
    uint64_t buffer_bytes;
    uint64_t next_bytes; /* to try next; 0 if no file could hold a larger buffer */
    bool lacked_memory;  /* the buffer would have been larger, had the memory been free */
    bool exceeds_file;   /* even the largest buffer is likely to be too small */
};

/* For a cut trace that stays. */
void overflow_note(struct result_notes *notes, const struct overflow *overflow);
void overflow_announce_retry(struct capture_extent extent, uint64_t buffer_bytes,
                             uint64_t next_bytes);
/* The retry has failed, or never ran. */
void overflow_announce_kept(const char *overflowed_path, uint64_t next_bytes);
