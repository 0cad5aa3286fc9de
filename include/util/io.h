/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>

/* Writes every byte or returns -errno. A closed pipe or a file size limit gives an error, never
 * the signal that would end the program. */
int write_all(int fd, const void *data, size_t size);

/* Reads the start of a small file, such as one in /proc or /sys, as a string without its final
 * newline. Returns 0, or -errno and an empty string. */
int read_text_file(const char *path, char *text, size_t capacity);
