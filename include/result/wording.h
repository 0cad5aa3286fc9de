/* SPDX-License-Identifier: MIT */
/* The message that announces a capture: "wrote PATH (frame 5; 412 events; ...)". */
#pragma once

#include <stdarg.h>
#include <sys/types.h>

#include "result/outcome.h"
#include "util/macros.h"

/* The clauses that follow the extent. Zero-initialise it. What does not fit is cut off. */
struct result_notes {
    char text[768];
};

void result_note(struct result_notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
void result_vnote(struct result_notes *notes, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

struct extent_text {
    char text[64];
};

/* "frame 5" or "submits 0-7". */
struct extent_text extent_as_text(struct capture_extent extent);

struct capture_title {
    char text[192];
};

/* "frame 5 of vkcube (process 4711)", after its first frame or submit. */
struct capture_title capture_title(const char *program, pid_t pid, struct capture_extent extent);

void result_announce(const char *path, struct capture_extent extent,
                     const struct result_notes *notes);
