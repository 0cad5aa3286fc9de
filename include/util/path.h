/* SPDX-License-Identifier: MIT */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "util/macros.h"

/* False, and an empty path that names no file, if the result is too long. */
bool path_format(char path[PATH_MAX], const char *format, ...) PRINTF_LIKE(2, 3);

/* Creates the folder and its parents if need be. Returns 0 if it can be written to, or -errno. */
int path_make_folder(const char *folder);
