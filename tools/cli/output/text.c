/* SPDX-License-Identifier: MIT */
#include "output/text.h"

#include <json.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "csv/text.h"
#include "util/utf8.h"

#define ELLIPSIS "..."

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

/* JSON escapes control characters, so it keeps them. CSV cannot and is often printed, so there they
 * become '?', except for tabs and line ends. */
static char *copy_as_utf8(const char *text, bool keep_controls)
{
    char *copy = calloc(strlen(text) + 1, strlen(UTF8_REPLACEMENT));
    if (!copy)
        return NULL;
    char *end = copy;
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            *end++ = *text++;
            continue;
        }
        struct utf8_character c = utf8_next(&text);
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
        struct utf8_character c = utf8_next(&next);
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

static struct utf8_character next_shown(const char **text, size_t *width)
{
    struct utf8_character c = utf8_next(text);
    if (is_control(c.code) || moves_other_text(c.code))
        c = (struct utf8_character){'?', "?", 1};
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
        struct utf8_character c = next_shown(&text, &width);
        if (column + width <= cut_start || column >= cut_end) {
            used += width;
        } else if (!elided) {
            elided = true;
            c = (struct utf8_character){.bytes = ELLIPSIS, .size = strlen(ELLIPSIS)};
            used += c.size;
        } else {
            continue;
        }
        if (file)
            fwrite_unlocked(c.bytes, 1, c.size, file);
    }
    return used;
}
