/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>

/* Writes every byte or returns -errno. A closed pipe or a file size limit gives an error, never
 * the signal that would end the program. */
int write_all(int fd, const void *data, size_t size);
