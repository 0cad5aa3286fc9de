/* SPDX-License-Identifier: MIT */
#pragma once

#include <string.h>

/* How many bytes of `text` fit in `size` with a terminator, without splitting a character. */
static inline size_t utf8_fitting_length(const char *text, size_t size)
{
    size_t length = strnlen(text, size - 1);
    for (int i = 0; i < 3 && length > 0 && (text[length] & 0xc0) == 0x80; i++)
        length--;
    return length;
}
