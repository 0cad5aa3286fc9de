/* SPDX-License-Identifier: MIT */
/* Users' text as a CSV field: quoted as RFC 4180 says, and never run as a spreadsheet formula. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The most bytes that csv_text_encode() writes for `length` bytes of text. */
#define CSV_TEXT_MAX_SIZE(length) (2 * (size_t)(length) + 3)

/* Leading spaces are skipped because importers may trim them, and leading apostrophes so that
 * csv_text_guard_length() can tell the text's own from the one that was added. */
static inline bool csv_text_is_formula(const char *text, size_t length)
{
    size_t i = 0;
    while (i < length && (text[i] == ' ' || text[i] == '\''))
        i++;
    return i < length && (text[i] == '=' || text[i] == '+' || text[i] == '-' || text[i] == '@' ||
                          text[i] == '\t' || text[i] == '\r' || text[i] == '\n');
}

/* Semicolons and tabs separate fields in some locales, and importers may trim bare spaces. */
static inline bool csv_text_needs_quotes(const char *text, size_t length)
{
    static const bool is_special[256] = {
        [','] = true, ['"'] = true, ['\r'] = true, ['\n'] = true, [';'] = true, ['\t'] = true,
    };
    for (size_t i = 0; i < length; i++) {
        if (is_special[(unsigned char)text[i]])
            return true;
    }
    return length > 0 && (text[0] == ' ' || text[length - 1] == ' ');
}

/* Writes the field, with no separator or terminator, and returns its end. A formula gets an
 * apostrophe in front. */
static inline char *csv_text_encode(char *out, const char *text, size_t length)
{
    bool quoted = csv_text_needs_quotes(text, length);
    if (quoted)
        *out++ = '"';
    if (csv_text_is_formula(text, length))
        *out++ = '\'';
    if (!quoted)
        return (char *)memcpy(out, text, length) + length;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *out++ = '"';
        *out++ = text[i];
    }
    *out++ = '"';
    return out;
}

/* For readers: how many leading bytes (0 or 1) of an unquoted field csv_text_encode() added. */
static inline size_t csv_text_guard_length(const char *field, size_t length)
{
    return length > 0 && field[0] == '\'' && csv_text_is_formula(field, length);
}
