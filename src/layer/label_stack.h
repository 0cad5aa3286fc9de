/* SPDX-License-Identifier: MIT */
/* Open labels, outermost first, in bounded memory however unbalanced the program's calls are. */
#pragma once

#include <stdint.h>

#include "util/array.h"

/* Deeper labels are counted, so that their ends match, but not kept. */
#define LABEL_STACK_MAX_DEPTH 4096

struct open_label {
    char *text;
    /* A label opened right inside itself is kept once: ggml opens one per token and ends none. */
    uint64_t repeats;
};

/* Zero-initialise it. Not thread-safe. */
struct label_stack {
    ARRAY_OF(struct open_label) labels;
    uint64_t unkept;
    uint64_t version; /* changes whenever `labels` does */
};

void label_stack_push(struct label_stack *stack, const char *text);
/* Does nothing on an empty stack. */
void label_stack_pop(struct label_stack *stack);
void label_stack_finish(struct label_stack *stack);
