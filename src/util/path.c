/* SPDX-License-Identifier: MIT */
#include "util/path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

int path_make_folder(const char *folder)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s/", folder))
        return -ENAMETOOLONG;
    if (access(path, W_OK | X_OK) == 0)
        return 0;

    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, 0777) != 0 && errno != EEXIST)
            return -errno;
        *slash = '/';
    }
    return access(path, W_OK | X_OK) == 0 ? 0 : -errno;
}
