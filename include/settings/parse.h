/* SPDX-License-Identifier: MIT */
/* Values as users type them. Case and surrounding spaces do not count, nor does the locale. Each
 * parser returns false, and leaves its result alone, for text that it does not accept. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the help and the manual say about an option. */
struct option_text {
    const char *name;     /* without the dashes */
    const char *argument; /* "FILE", a list of words such as "text|csv", or NULL for a flag */
    const char *help;     /* sentences */
    const char *fallback; /* the value when none is given, or NULL */
};

/* Both ends are included. */
struct range {
    uint64_t first, last;
};

/* Sorted, without overlaps. Neighbours stay apart: each range is one capture. free() `items`. */
struct range_list {
    struct range *items;
    size_t count, capacity;
};

enum hotkey_modifier {
    HOTKEY_SHIFT = 1 << 0,
    HOTKEY_CONTROL = 1 << 1,
    HOTKEY_ALT = 1 << 2,
};

struct hotkey {
    uint32_t keysym; /* X11's; 0: none */
    uint32_t modifiers;
};

/* `words` is a list such as "text|csv|json". '-' and '_' are the same. */
bool parse_choice(const char *text, const char *words, unsigned *index);
/* on, off, and their usual synonyms. */
bool parse_switch(const char *text, bool *on);
/* Decimal digits, optionally followed by `unit` (which may be ""). */
bool parse_number(const char *text, const char *unit, uint64_t *number);
/* "4096", "32M", "1.5 GiB": powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
/* "20ms", "1.5s", "2min". A bare number counts in `bare_unit_ns`, or is refused if that is 0. */
bool parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *ns);
/* "5", "5-7,100", "all". */
bool parse_ranges(const char *text, struct range_list *list);
/* "F12", "Shift+Print", "off". */
bool parse_hotkey(const char *text, struct hotkey *hotkey);

/* The text without surrounding spaces, to be freed. NULL when out of memory. */
char *text_trimmed(const char *text);
/* The same as an absolute path, with a leading "~/" expanded. NULL and errno on failure. */
char *path_made_absolute(const char *text);

/* How many letters must be added, removed or changed to turn `typed` into the short word `known`,
 * or SIZE_MAX if they are too far apart for a slip of the hand. */
size_t misspelling_distance(const char *typed, size_t typed_length, const char *known);
