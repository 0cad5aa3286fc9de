/* SPDX-License-Identifier: MIT */
#include "util/path.h"

#include <stdarg.h>
#include <stdio.h>

bool path_format(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    bool fits = length >= 0 && length < PATH_MAX;
    if (!fits)
        path[0] = '\0';
    return fits;
}
