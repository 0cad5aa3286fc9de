/* SPDX-License-Identifier: MIT */
#include "doctor/redact.h"

#include <ctype.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor/findings.h"
#include "util/macros.h"

struct private_name {
    const char *text, *replacement; /* `text` may be NULL */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of the path at `text` if it may be private, else 0. Folders can have spaces in their
 * names, so it goes on to the last slash of its clause, and from there to the next punctuation. */
static size_t private_path_length(const char *text)
{
    static const char *const system_folders[] = {"/dev/dri", "/sys/", "/usr/lib", "/usr/share"};
    if (text[0] != '/' || strchr(" \n", text[1]))
        return 0;
    for (size_t i = 0; i < ARRAY_LENGTH(system_folders); i++) {
        if (starts_with(text, system_folders[i]))
            return 0;
    }
    const char *end = text;
    for (const char *at = text; *at && *at != '\n' && !starts_with(at, "; "); at++) {
        if (*at == '/')
            end = at;
    }
    const char *last_name = end;
    while (*end && *end != '\n' && !starts_with(end, "; ") && !starts_with(end, ": "))
        end++;

    /* The layer's result follows the name of its capture. */
    const char *result = memmem(last_name, (size_t)(end - last_name), ".rgp (", strlen(".rgp ("));
    return (size_t)((result ? result : end) - text);
}

static size_t name_length(const char *text, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    bool matches = length && strncasecmp(text, name, length) == 0;
    return matches && !isalnum((unsigned char)text[length]) ? length : 0;
}

/* Findings about settings quote the environment, so only their verdict and topic stay. */
static bool is_about_settings(const char *line)
{
    return strcspn(line, "\n") > FINDING_TEXT_COLUMN &&
           starts_with(line + FINDING_TOPIC_COLUMN, "settings ");
}

static void redact_line(FILE *out, const char *line, const struct private_name *names, size_t count)
{
    if (is_about_settings(line)) {
        fprintf(out, "%.*s<left out>", FINDING_TEXT_COLUMN, line);
        return;
    }
    for (const char *at = line; *at && *at != '\n';) {
        const bool starts_word = at == line || !isalnum((unsigned char)at[-1]);
        const char *replacement = "<path>";
        size_t length = starts_word ? private_path_length(at) : 0;
        for (size_t i = 0; starts_word && !length && i < count; i++) {
            length = name_length(at, names[i].text);
            replacement = names[i].replacement;
        }
        if (length)
            fputs(replacement, out);
        else
            fputc(*at, out);
        at += length ? length : 1;
    }
}

char *redact(const char *report)
{
    struct utsname system;
    uname(&system);
    const struct passwd *user = getuid() ? getpwuid(getuid()) : NULL;
    const struct private_name names[] = {
        {.text = system.nodename, .replacement = "<host>"},
        {.text = user ? user->pw_name : NULL, .replacement = "<user>"},
        {.text = getenv("SUDO_USER"), .replacement = "<user>"},
    };

    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    for (const char *line = report; *line;) {
        redact_line(out, line, names, ARRAY_LENGTH(names));
        fputc('\n', out);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    fclose(out);
    return text;
}
