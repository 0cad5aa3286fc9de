/* SPDX-License-Identifier: MIT */
/* The trigger file. Many processes may see it; the one that removes it has taken it. */
#pragma once

#include <stdbool.h>

/* Whether it is there, and is a file that counts and may be removed. Both functions give a message,
 * once, for one that does not. */
bool trigger_file_is_there(const char *path);
/* True if this process removed it. */
bool trigger_file_take(const char *path);
