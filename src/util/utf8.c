/* SPDX-License-Identifier: MIT */
#include "util/utf8.h"

struct utf8_character utf8_next(const char **text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct utf8_character invalid = {0xfffd, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT)};
    const char *start = (*text)++;
    uint32_t code = (unsigned char)*start;
    if (code < 0x80)
        return (struct utf8_character){.code = code, .bytes = start, .size = 1};
    if (code < 0xc0 || code >= 0xf8)
        return invalid;

    size_t size = code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
    code &= 0x7fu >> size;
    for (size_t i = 1; i < size; i++) {
        if ((start[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | ((unsigned char)start[i] & 0x3fu);
    }
    if (code < smallest[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return invalid;
    *text = start + size;
    return (struct utf8_character){.code = code, .bytes = start, .size = size};
}
