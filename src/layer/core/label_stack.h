/* SPDX-License-Identifier: MIT */
/* Open labels, outermost first, in bounded memory however unbalanced the program's calls are. */
#pragma once

#include <stdint.h>
#include <string.h>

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
/* Empties a stack that is over half full, so that labels which a program never ends do not crowd
 * out those that it opens later. True if it did. */
bool label_stack_shed(struct label_stack *stack);
/* Into an empty stack. Gives the bytes that the copy takes. */
size_t label_stack_copy(struct label_stack *copy, const struct label_stack *stack);
void label_stack_finish(struct label_stack *stack);

/* What a sequence of label commands does to the stack that it finds. Zero-initialise it, and free()
 * the items of `begun`. Without memory a label is left out. */
struct label_change {
    size_t ended;         /* labels that were open before it */
    ARRAY_OF(char) begun; /* and then the texts that it leaves open, each with its terminator */
};

#define FOR_EACH_BEGUN_LABEL(text, change)                                                         \
    for (size_t at_ = 0; at_ < (change)->begun.count && ((text) = (change)->begun.items + at_);    \
         at_ += strlen(text) + 1)

void label_change_begin(struct label_change *change, const char *text);
void label_change_end(struct label_change *change);
void label_change_append(struct label_change *change, const struct label_change *later);
void label_change_apply(const struct label_change *change, struct label_stack *stack);

static inline void label_change_clear(struct label_change *change)
{
    change->ended = change->begun.count = 0;
}
