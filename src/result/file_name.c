/* SPDX-License-Identifier: MIT */
#include "result/file_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/message.h"
#include "util/utf8.h"

static void make_safe_name(char *name, size_t size, const char *program)
{
    size_t length = utf8_fitting_length(program, size);
    memcpy(name, program, length);
    name[length] = '\0';
    text_make_printable(name);
    for (char *c = name; *c; c++) {
        if (strchr(" !\"#$%&'()*:;<>?[]^`{|}~", *c) || (c == name && (*c == '.' || *c == '-')))
            *c = '_';
    }
}

struct file_stem capture_file_stem(const char *program, pid_t pid, struct capture_extent extent,
                                   enum capture_outcome outcome)
{
    char name[128];
    make_safe_name(name, sizeof(name), program);
    const char *suffix = outcome == CAPTURE_OVERFLOWED ? "_truncated"
                         : outcome == CAPTURE_CUT_OFF  ? "_cutoff"
                                                       : "";
    struct file_stem stem;
    snprintf(stem.text, sizeof(stem.text), "%s_%d_%s%" PRIu64 "%s", name, (int)pid,
             extent_unit(extent), extent.first, suffix);
    return stem;
}
