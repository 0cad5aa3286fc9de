/* SPDX-License-Identifier: MIT */
/* Open labels, outermost first, in bounded memory however unbalanced the program's calls are. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "object_name.h"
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

/* A packed label is its whole size in bytes, its text with the terminator, and that size again. So
 * a sequence of them can be walked in both directions without searching. */
#define PACKED_LABEL_TEXT_OFFSET sizeof(uint16_t)

/* Reads either copy of the size. */
static inline size_t packed_label_size(const char *at)
{
    uint16_t size;
    memcpy(&size, at, sizeof(size));
    return size;
}

/* What a sequence of label commands does to the stack that it finds. Zero-initialise it, and free()
 * the items of `begun`. Without memory a label is left out. */
struct label_change {
    size_t ended;         /* labels that were open before it */
    ARRAY_OF(char) begun; /* and then those that it leaves open, packed */
};

#define FOR_EACH_BEGUN_LABEL(text, change)                                                         \
    for (size_t at_ = 0; at_ < (change)->begun.count &&                                            \
                         ((text) = (change)->begun.items + at_ + PACKED_LABEL_TEXT_OFFSET);        \
         at_ += packed_label_size((change)->begun.items + at_))

static inline size_t packed_size_of_length(size_t length)
{
    return length + 1 + 2 * sizeof(uint16_t);
}

static inline bool label_change_has_room(const struct label_change *change, size_t length)
{
    return change->begun.count + packed_size_of_length(length) <= change->begun.capacity;
}

/* Begins a label of the first `length` bytes of `text`, which are fewer than NAME_MAX_SIZE. */
static inline void label_change_begin_in_room(struct label_change *change, const char *text,
                                              size_t length)
{
    uint16_t size = (uint16_t)packed_size_of_length(length);
    char *copy = change->begun.items + change->begun.count + PACKED_LABEL_TEXT_OFFSET;
    change->begun.count += packed_size_of_length(length);
    memcpy(copy - sizeof(size), &size, sizeof(size));
    copy[length] = '\0';
    memcpy(copy + length + 1, &size, sizeof(size));
    memcpy(copy, text, length);
}

void label_change_begin(struct label_change *change, const char *text);

static inline void label_change_end(struct label_change *change)
{
    size_t end = change->begun.count;
    if (end > 0)
        change->begun.count = end - packed_label_size(change->begun.items + end - sizeof(uint16_t));
    else
        change->ended++;
}

void label_change_append(struct label_change *change, const struct label_change *later);
void label_change_apply(const struct label_change *change, struct label_stack *stack);

static inline void label_change_clear(struct label_change *change)
{
    change->ended = change->begun.count = 0;
}
