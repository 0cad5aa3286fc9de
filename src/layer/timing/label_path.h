/* SPDX-License-Identifier: MIT */
/* Open labels as one text, outermost first. */
#pragma once

#include <stddef.h>

#include "core/label_stack.h"

/* With its terminator. Two paths and a separator fit in a row's label. */
#define LABEL_PATH_SIZE 4090

/* Returns the text's length. Where the labels do not all fit, "..." stands for the middle ones. */
size_t label_path_format(const struct label_stack *stack, char path[LABEL_PATH_SIZE]);

/* The path of one stack, kept while that does not change. Zero-initialise it. */
struct label_path {
    uint64_t version; /* the stack's */
    size_t length;
    char text[LABEL_PATH_SIZE];
};

static inline void label_path_update(struct label_path *path, const struct label_stack *stack)
{
    if (path->version != stack->version)
        path->length = label_path_format(stack, path->text);
    path->version = stack->version;
}
