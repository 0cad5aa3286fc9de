/* SPDX-License-Identifier: MIT */
/* The paths in a timing capture's label column. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "csv/columns.h"

static inline bool label_ends_at(const char *text)
{
    return *text == '\0' ||
           strncmp(text, TIMING_LABEL_SEPARATOR, strlen(TIMING_LABEL_SEPARATOR)) == 0;
}

/* The length of the whole labels with which both paths begin. */
static inline size_t label_path_common_length(const char *first, const char *second)
{
    size_t length = 0;
    while (first[length] != '\0' && first[length] == second[length])
        length++;
    while (length > 0 && !(label_ends_at(first + length) && label_ends_at(second + length)))
        length--;
    return length;
}
