/* SPDX-License-Identifier: MIT */
#include "output/text.h"

#include <json.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "csv/text.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "..."

struct character {
    uint32_t code;
    const char *bytes; /* valid UTF-8 */
    size_t size;
};

/* Takes one character from non-empty text, or one byte that begins none (RFC 3629). */
static struct character next_character(const char **text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct character invalid = {0xfffd, REPLACEMENT, strlen(REPLACEMENT)};
    const char *start = (*text)++;
    uint32_t code = (unsigned char)*start;
    if (code < 0x80)
        return (struct character){code, start, 1};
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
    return (struct character){code, start, size};
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

/* CSV has no escapes and is often printed, so there only tabs and line ends may stay. */
static char *copy_as_utf8(const char *text, bool keep_controls)
{
    char *copy = calloc(strlen(text) + 1, strlen(REPLACEMENT));
    if (!copy)
        return NULL;
    char *end = copy;
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            *end++ = *text++;
            continue;
        }
        struct character c = next_character(&text);
        if (keep_controls || !is_control(c.code) || c.code == '\t' || c.code == '\n' ||
            c.code == '\r')
            end = mempcpy(end, c.bytes, c.size);
        else
            *end++ = '?';
    }
    return copy;
}

bool text_write_json(FILE *file, const char *text)
{
    char *valid = copy_as_utf8(text, true);
    struct json_object *string = valid ? json_object_new_string(valid) : NULL;
    const char *json =
        string ? json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    for (const char *next = json; next && *next;) {
        struct character c = next_character(&next);
        if (c.code == '<' || is_control(c.code))
            fprintf(file, "\\u%04x", c.code);
        else
            fwrite_unlocked(c.bytes, 1, c.size, file);
    }
    bool written = json != NULL;
    json_object_put(string);
    free(valid);
    return written;
}

bool text_write_csv(FILE *file, const char *text)
{
    char *valid = copy_as_utf8(text, false);
    size_t length = valid ? strlen(valid) : 0;
    char *field = valid ? malloc(CSV_TEXT_MAX_SIZE(length)) : NULL;
    bool written = field != NULL;
    if (written)
        fwrite_unlocked(field, 1, (size_t)(csv_text_encode(field, valid, length) - field), file);
    free(field);
    free(valid);
    return written;
}

/* These would reverse or break the rest of a table's row. */
static bool moves_other_text(uint32_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct character next_shown(const char **text, size_t *width)
{
    struct character c = next_character(text);
    if (is_control(c.code) || moves_other_text(c.code))
        c = (struct character){'?', "?", 1};
    int columns = c.code < 0x80 ? 1 : wcwidth((wchar_t)c.code);
    *width = columns < 0 ? 1 : (size_t)columns;
    return c;
}

size_t text_write_terminal(FILE *file, const char *text, size_t max_width)
{
    size_t total = 0, width;
    for (const char *next = text; *next; total += width)
        next_shown(&next, &width);

    /* The end of a label path says the most, so it gets the larger part. */
    size_t cut_start = total, cut_end = total;
    if (total > max_width) {
        size_t kept = max_width - strlen(ELLIPSIS);
        cut_start = kept / 3;
        cut_end = total - (kept - cut_start);
    }

    size_t used = 0;
    bool elided = false;
    for (size_t column = 0; *text; column += width) {
        struct character c = next_shown(&text, &width);
        if (column + width <= cut_start || column >= cut_end) {
            used += width;
        } else if (!elided) {
            elided = true;
            c = (struct character){.bytes = ELLIPSIS, .size = strlen(ELLIPSIS)};
            used += c.size;
        } else {
            continue;
        }
        if (file)
            fwrite_unlocked(c.bytes, 1, c.size, file);
    }
    return used;
}
