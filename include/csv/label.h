/* SPDX-License-Identifier: MIT */
/* One label inside a path, where " > " stands between labels. A word of the label that is ">",
 * after any backslashes, gets one more backslash. So different nestings never give the same path,
 * and a reader only has to split it. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool label_needs_backslash_at(const char *label, const char *at)
{
    if (at != label && at[-1] != ' ')
        return false;
    while (*at == '\\')
        at++;
    return at[0] == '>' && (at[1] == ' ' || at[1] == '\0');
}

static inline size_t label_encoded_length(const char *label)
{
    size_t length = strlen(label);
    for (const char *at = strchr(label, '>') ? label : ""; *at; at++)
        length += label_needs_backslash_at(label, at);
    return length;
}

/* As stpcpy(). */
static inline char *label_encode(char *out, const char *label)
{
    if (!strchr(label, '>'))
        return stpcpy(out, label);
    for (const char *at = label; *at; at++) {
        if (label_needs_backslash_at(label, at))
            *out++ = '\\';
        *out++ = *at;
    }
    *out = '\0';
    return out;
}
