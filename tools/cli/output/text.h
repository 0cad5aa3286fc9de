/* SPDX-License-Identifier: MIT */
/* Users' text, which may hold any bytes, written so that it stays text. Bytes that are not UTF-8
 * become U+FFFD. False means out of memory. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* A quoted string that is also safe inside an HTML script element. */
bool text_write_json(FILE *file, const char *text);

/* One field, quoted where needed, that no spreadsheet runs as a formula. */
bool text_write_csv(FILE *file, const char *text);

/* Shows the characters that a terminal would obey as '?'. Text of more than `max_width` columns
 * loses its middle. Returns the columns used; a NULL `file` only counts them. */
size_t text_write_terminal(FILE *file, const char *text, size_t max_width);
