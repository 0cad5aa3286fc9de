/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>
#include <string.h>

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define UTF8_REPLACEMENT "\xef\xbf\xbd"

struct utf8_character {
    uint32_t code;
    const char *bytes; /* valid UTF-8 */
    size_t size;
};

/* Takes one character from non-empty text. A byte that begins none (RFC 3629) gives U+FFFD. */
struct utf8_character utf8_next(const char **text);

/* How many bytes of `text` fit in `size` with a terminator, without splitting a character. */
static inline size_t utf8_fitting_length(const char *text, size_t size)
{
    size_t length = strnlen(text, size - 1);
    for (int i = 0; i < 3 && length > 0 && (text[length] & 0xc0) == 0x80; i++)
        length--;
    return length;
}
