/* SPDX-License-Identifier: MIT */
#include "launch/variables.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/message.h"
#include "util/path.h"

const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

void variable_set(const char *name, const char *format, ...)
{
    char *value;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    if (length < 0 || setenv(name, value, true) < 0) {
        message("cannot set %s: %s", name, strerror(errno));
        exit(EXIT_FAILURE);
    }
    free(value);
}

void variable_append(const char *name, const char *separators, const char *item)
{
    const char *list = variable_or(name, "");
    for (const char *next = list; *next; next += strspn(next, separators)) {
        size_t length = strcspn(next, separators);
        if (length == strlen(item) && strncmp(next, item, length) == 0)
            return;
        next += length;
    }
    variable_set(name, "%s%.*s%s", list, *list != '\0', separators, item);
}

char *temporary_name(char path[PATH_MAX], const char *purpose)
{
    const char *folder = variable_or("TMPDIR", P_tmpdir);
    path_format(path, "%s/sqtt-capture-%s-XXXXXX", *folder == '/' ? folder : P_tmpdir, purpose);
    return path;
}
