/* SPDX-License-Identifier: MIT */
/* uthash with a faster hash, for tables of allocated items whose handle is named `hh`. Keys are
 * compared as bytes, so they must have no padding. */
#pragma once

#include <xxhash.h>

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#include <uthash.h>

/* Out of memory, it frees `item` and sets it to NULL. */
#define HASH_ADD_OR_FREE(head, key, item)                                                          \
    do {                                                                                           \
        HASH_ADD(hh, head, key, sizeof((item)->key), item);                                        \
        if (!(item)->hh.tbl) {                                                                     \
            free(item);                                                                            \
            (item) = NULL;                                                                         \
        }                                                                                          \
    } while (0)

/* Empties the table, and calls `release` on each item. */
#define HASH_FREE_ALL(head, release)                                                               \
    do {                                                                                           \
        __typeof__(head) item_ = (head), next_;                                                    \
        HASH_CLEAR(hh, head);                                                                      \
        for (; item_; item_ = next_) {                                                             \
            next_ = item_->hh.next;                                                                \
            release(item_);                                                                        \
        }                                                                                          \
    } while (0)
