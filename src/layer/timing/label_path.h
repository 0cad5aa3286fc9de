/* SPDX-License-Identifier: MIT */
/* Open labels as one text, outermost first. */
#pragma once

#include <stddef.h>

#include "core/label_stack.h"

/* With its terminator. Two paths and a separator fit in a row's label. */
#define LABEL_PATH_SIZE 4090

/* Returns the text's length. Where the labels do not all fit, "..." stands for the middle ones. */
size_t label_path_format(const struct label_stack *stack, char path[LABEL_PATH_SIZE]);
