/* SPDX-License-Identifier: MIT */
/* What a capture covered and how it ended, as plain data that another process can be given. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum capture_outcome {
    CAPTURE_WHOLE,
    CAPTURE_OVERFLOWED, /* a trace buffer overflowed; the file holds what fitted */
    CAPTURE_CUT_OFF,    /* the program died, and the guardian saved what had been traced */
    CAPTURE_FAILED,     /* an error says why; an unpublished file is removed */
};

struct capture_extent {
    bool by_frame;        /* else by submit */
    uint64_t first, last; /* `last` is UINT64_MAX while the end is not known */
};

static inline const char *extent_unit(struct capture_extent extent)
{
    return extent.by_frame ? "frame" : "submit";
}
