/* SPDX-License-Identifier: MIT */
/* A generation's layout, unfolded so that one look-up decodes most tokens. */
#pragma once

#include "token_layout.h"

/* The table is indexed by a token's first bits. They give its type and length, and most tokens have
 * no further bits that matter. An entry also skips the tokens after the first, if they lie within
 * the index and only advance the time: on real hardware more than half of all tokens are such. */
#define INDEX_BITS 16u
#define INDEX_MASK ((1u << INDEX_BITS) - 1)

/* The counters are a row of classes for each traced slot. */
#define ROW_SIZE 16u
#define SPARE_COUNTER CLASS_UNCOUNTED

struct token_entry {
    uint8_t kind, bits;
    uint16_t delta;
    uint16_t counter;   /* the index of the counter that the token adds 1 to */
    uint16_t attention; /* a token with any of these bits set needs more than counting */
};

struct token_table {
    uint8_t classes[256]; /* by opcode */
    struct token_entry entries[INDEX_MASK + 1];
};

/* The bytes are swapped so that the entries of one type of token are neighbours in the cache. */
static inline size_t token_index(uint64_t token)
{
    return __builtin_bswap16((uint16_t)token);
}

void token_table_init(struct token_table *table, const struct token_layout *layout);
