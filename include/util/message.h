/* SPDX-License-Identifier: MIT */
/* Messages for the user: one line each, naming the cause and the cure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

/* A failure's description, filled where the cause is known and shown by whoever decides. */
struct error {
    char text[768];
};

/* Returns `code`, so that `return error_set(error, -EINVAL, ...)` reads well. */
int error_set(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Writes "sqtt-capture: <text>\n" to stderr and the log file, with control characters replaced.
 * Thread-safe; keeps errno; raises no SIGPIPE. */
void message(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same, unless this text is among the last few that were given this way. */
void message_once(const char *format, ...) PRINTF_LIKE(1, 2);

/* For code inside another's program, where number 2 may come to name one of its data files. Later
 * messages go to stderr only while that is the file that it is now, or a terminal, and has room.
 * Call before threads start. */
void message_guard_stderr(void);

/* Later messages are also appended to `path`, which is kept, and whose folder is created.
 * Call before threads start. Returns 0 or -errno. */
int message_log_to(const char *path);

/* False if descriptor 2 is closed, or has become a file of the program's. */
bool message_has_stderr(void);

/* Replaces control characters (C0, DEL and UTF-8 C1), which a terminal would obey, with '?'. */
void text_make_printable(char *text);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
