/* SPDX-License-Identifier: MIT */
/* <ctype.h>, strtod() and strcasecmp() follow the program's locale, so none of them is used. */
#include "settings/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/array.h"
#include "util/clock.h"
#include "util/macros.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

struct span {
    const char *text;
    size_t length;
};

struct unit {
    const char *words;
    uint64_t scale;
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, SPACES);
}

static struct span trim(const char *text, size_t length)
{
    while (length && strchr(SPACES, *text))
        text++, length--;
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return (struct span){text, length};
}

static struct span trim_string(const char *text)
{
    return trim(text, strlen(text));
}

static int fold(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '_' ? '-' : c;
}

/* The position of `word` in the list `words`, or -1. */
static int find_word(struct span word, const char *words)
{
    for (int index = 0;; index++) {
        size_t length = strcspn(words, "|"), same = 0;
        while (same < length && same < word.length && fold(word.text[same]) == fold(words[same]))
            same++;
        if (same == length && same == word.length)
            return index;
        if (!words[length])
            return -1;
        words += length + 1;
    }
}

static bool is_one_of(struct span word, const char *words)
{
    return find_word(word, words) >= 0;
}

bool parse_choice(const char *text, const char *words, unsigned *index)
{
    int found = find_word(trim_string(text), words);
    if (found >= 0)
        *index = (unsigned)found;
    return found >= 0;
}

bool parse_switch(const char *text, bool *on)
{
    unsigned index;
    if (!parse_choice(text, "off|on|0|1|no|yes|false|true", &index))
        return false;
    *on = index % 2;
    return true;
}

static bool take_integer(const char **text, uint64_t *number)
{
    size_t length = strspn(*text, DIGITS);
    *number = 0;
    for (size_t i = 0; i < length; i++) {
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, (*text)[i] - '0', number))
            return false;
    }
    *text += length;
    return length > 0;
}

bool parse_number(const char *text, const char *unit, uint64_t *number)
{
    uint64_t value;
    text = skip_spaces(text);
    if (!take_integer(&text, &value))
        return false;
    struct span rest = trim_string(text);
    if (rest.length && !is_one_of(rest, unit))
        return false;
    *number = value;
    return true;
}

/* A decimal number and one of `units`, which ends with an empty entry. */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t *result)
{
    uint64_t whole = 0;
    text = skip_spaces(text);
    if (*text != '.' && !take_integer(&text, &whole))
        return false;

    struct span fraction = {text, 0};
    if (*text == '.' || *text == ',') {
        fraction = (struct span){text + 1, strspn(text + 1, DIGITS)};
        /* "1,500" may mean one and a half or fifteen hundred. */
        if (fraction.length == 0 || (*text == ',' && fraction.length == 3))
            return false;
        text = fraction.text + fraction.length;
    }

    while (units->words && !is_one_of(trim_string(text), units->words))
        units++;
    if (units->scale == 0 || (units->scale == 1 && fraction.length))
        return false;

    uint64_t part = 0, total;
    for (size_t i = fraction.length; i-- > 0;)
        part = (part + (uint64_t)(fraction.text[i] - '0') * units->scale) / 10;
    if (__builtin_mul_overflow(whole, units->scale, &total) ||
        __builtin_add_overflow(total, part, &total))
        return false;
    *result = total;
    return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"|b", 1}, {"k|kb|kib", 1 << 10}, {"m|mb|mib", 1 << 20}, {"g|gb|gib", 1 << 30}, {0},
    };
    return parse_quantity(text, units, bytes);
}

bool parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *ns)
{
    const struct unit units[] = {
        {"", bare_unit_ns},
        {"us|\xc2\xb5s", 1000},
        {"ms", NS_PER_MS},
        {"s|sec", NS_PER_SECOND},
        {"m|min", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND},
        {0},
    };
    return parse_quantity(text, units, ns);
}

static bool take_range(const char **text, struct range *range)
{
    if (!take_integer(text, &range->first))
        return false;
    range->last = range->first;
    /* "1,000" is no list of 1 and 0. */
    if ((*text)[0] == ',' && (*text)[1] == '0' && strspn(*text + 1, DIGITS) == 3)
        return false;
    if (*skip_spaces(*text) != '-')
        return true;
    *text = skip_spaces(skip_spaces(*text) + 1);
    return take_integer(text, &range->last) && range->first <= range->last;
}

static int compare_ranges(const void *a, const void *b)
{
    uint64_t left = ((const struct range *)a)->first, right = ((const struct range *)b)->first;
    return (left > right) - (left < right);
}

static void sort_and_merge(struct range_list *list)
{
    qsort(list->items, list->count, sizeof(*list->items), compare_ranges);
    struct range *kept = list->items;
    for (size_t i = 1; i < list->count; i++) {
        if (list->items[i].first > kept->last)
            *++kept = list->items[i];
        else if (list->items[i].last > kept->last)
            kept->last = list->items[i].last;
    }
    list->count = (size_t)(kept - list->items) + 1;
}

bool parse_ranges(const char *text, struct range_list *list)
{
    if (is_one_of(trim_string(text), "all"))
        text = "0-18446744073709551615";

    struct range_list parsed = {0};
    bool good = true;
    while (good && *(text += strspn(text, ",;" SPACES))) {
        struct range *range = ARRAY_PUSH(&parsed);
        good = range && take_range(&text, range);
    }
    if (!good || !parsed.count) {
        free(parsed.items);
        return false;
    }
    sort_and_merge(&parsed);
    *list = parsed;
    return true;
}

/* The values are those of X11's keysymdef.h. */
static uint32_t find_keysym(struct span name)
{
    static const struct {
        const char *words;
        uint32_t keysym;
    } keys[] = {
        {"pause", 0xff13},
        {"scroll-lock|scrolllock", 0xff14},
        {"home", 0xff50},
        {"page-up|pageup", 0xff55},
        {"page-down|pagedown", 0xff56},
        {"end", 0xff57},
        {"print|printscreen", 0xff61},
        {"insert", 0xff63},
        {"delete", 0xffff},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        if (is_one_of(name, keys[i].words))
            return keys[i].keysym;
    }
    if (name.length == 1 && strchr("abcdefghijklmnopqrstuvwxyz" DIGITS, fold(*name.text)))
        return (uint32_t)fold(*name.text);
    int function_key = find_word(name, "f1|f2|f3|f4|f5|f6|f7|f8|f9|f10|f11|f12");
    return function_key < 0 ? 0 : 0xffbe + (uint32_t)function_key;
}

bool parse_hotkey(const char *text, struct hotkey *hotkey)
{
    struct hotkey parsed = {0};
    if (!is_one_of(trim_string(text), "off|none")) {
        for (const char *plus; (plus = strchr(text, '+')); text = plus + 1) {
            int modifier = find_word(trim(text, (size_t)(plus - text)), "shift|ctrl|alt");
            if (modifier < 0)
                return false;
            parsed.modifiers |= 1u << modifier;
        }
        parsed.keysym = find_keysym(trim_string(text));
        if (!parsed.keysym)
            return false;
    }
    *hotkey = parsed;
    return true;
}

char *text_trimmed(const char *text)
{
    struct span span = trim_string(text);
    return strndup(span.text, span.length);
}

char *path_made_absolute(const char *text)
{
    struct span path = trim_string(text);
    while (path.length > 1 && path.text[path.length - 1] == '/')
        path.length--;
    if (path.text[0] == '/')
        return strndup(path.text, path.length);

    /* A shell leaves the tilde in "--output=~/captures". */
    const char *home = getenv("HOME");
    bool in_home = home && *home == '/' && path.text[0] == '~';
    in_home = in_home && (path.length == 1 || path.text[1] == '/');
    bool has_prefix = in_home || (path.text[0] == '.' && (path.length == 1 || path.text[1] == '/'));
    if (has_prefix) {
        size_t skipped = path.length == 1 ? 1 : 2;
        path = (struct span){path.text + skipped, path.length - skipped};
    }

    char *base = in_home ? strdup(home) : getcwd(NULL, 0), *absolute;
    if (!base || !path.length)
        return base;
    if (asprintf(&absolute, "%s/%.*s", base[1] ? base : "", (int)path.length, path.text) < 0)
        absolute = NULL;
    free(base);
    return absolute;
}

size_t misspelling_distance(const char *typed, size_t typed_length, const char *known)
{
    size_t row[64], length = strnlen(known, ARRAY_LENGTH(row) - 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 1; i <= typed_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= length; j++) {
            size_t changed = diagonal + (fold(typed[i - 1]) != fold(known[j - 1]));
            size_t shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = changed < shifted ? changed : shifted;
        }
    }
    return row[length] <= 2 ? row[length] : SIZE_MAX;
}
