/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>

/* memcpy from write-combined memory, where each ordinary load is a bus transaction. */
void copy_from_uncached(void *to, const void *from, size_t size);
