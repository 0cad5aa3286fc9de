/* SPDX-License-Identifier: MIT */
#include "context/format.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool context_path_of(const char *capture_path, char path[PATH_MAX])
{
    const char *dot = strrchr(capture_path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - capture_path) : strlen(capture_path);
    return snprintf(path, PATH_MAX, "%.*s" CONTEXT_EXTENSION, (int)stem, capture_path) < PATH_MAX;
}

void context_remove_capture(const char *capture_path)
{
    char path[PATH_MAX];
    unlink(capture_path);
    if (context_path_of(capture_path, path))
        unlink(path);
}
