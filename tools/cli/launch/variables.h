/* SPDX-License-Identifier: MIT */
/* Edits this process's environment, which the launched program inherits. Running out of memory
 * ends the command. */
#pragma once

#include <limits.h>

#include "util/macros.h"

/* The value, or `fallback` if the variable is empty or not set. */
const char *variable_or(const char *name, const char *fallback);

void variable_set(const char *name, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds `item` to a list unless it is there. The first of `separators` joins. */
void variable_append(const char *name, const char *separators, const char *item);

/* A template for mkstemp() or mkdtemp(), in TMPDIR. Returns `path`. */
char *temporary_name(char path[PATH_MAX], const char *purpose);
