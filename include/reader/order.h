/* SPDX-License-Identifier: MIT */
/* Indices sorted by two keys. Ties keep the order of the indices. */
#pragma once

#include <stddef.h>

#include "reader/profile.h"

struct order_entry {
    int64_t key;
    uint32_t group; /* counts before `key` */
    uint32_t index;
};

/* free() `items`. */
struct order {
    struct order_entry *items;
    size_t count, capacity;
};

/* These return false when out of memory. */
bool order_add(struct order *order, uint32_t group, int64_t key, size_t index);
/* Fills `order` with the timed events, by their start. */
bool order_by_start(struct order *order, const struct profile *profile);

void order_sort(struct order *order);
/* The first entry with these keys in a sorted order, or NULL. */
const struct order_entry *order_find(const struct order *order, uint32_t group, int64_t key);
/* The last entry of the group whose key is at most `key`, or NULL. */
const struct order_entry *order_find_at_most(const struct order *order, uint32_t group,
                                             int64_t key);
/* Of the keys of `count` sorted entries, at least one. */
double order_median(const struct order_entry *sorted, size_t count);

/* For any growing array that is sorted by an int64_t `member`: how many items have at most `key`
 * there. That is also the index of the first that has more. */
#define COUNT_AT_MOST(array, member, key)                                                          \
    count_at_most((array)->items, (array)->count, sizeof(*(array)->items),                         \
                  offsetof(__typeof__(*(array)->items), member), key)
size_t count_at_most(const void *items, size_t count, size_t item_size, size_t offset, int64_t key);
