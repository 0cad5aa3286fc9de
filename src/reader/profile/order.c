/* SPDX-License-Identifier: MIT */
#include "reader/order.h"

#include <stdlib.h>
#include <string.h>

bool order_add(struct order *order, uint32_t group, int64_t key, size_t index)
{
    struct order_entry *entry = ARRAY_PUSH(order);
    if (entry)
        *entry = (struct order_entry){.key = key, .group = group, .index = (uint32_t)index};
    return entry != NULL;
}

static int compare_entries(const void *left, const void *right)
{
    const struct order_entry *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void order_sort(struct order *order)
{
    /* Most captures are in time order already. */
    for (size_t i = 1; i < order->count; i++) {
        if (compare_entries(&order->items[i - 1], &order->items[i]) > 0) {
            qsort(order->items, order->count, sizeof(*order->items), compare_entries);
            return;
        }
    }
}

/* How many entries come before `limit`. */
static size_t count_before(const struct order *order, struct order_entry limit)
{
    size_t low = 0, high = order->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_entries(&order->items[middle], &limit) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct order_entry *order_find(const struct order *order, uint32_t group, int64_t key)
{
    size_t at = count_before(order, (struct order_entry){.key = key, .group = group});
    bool found =
        at < order->count && order->items[at].group == group && order->items[at].key == key;
    return found ? &order->items[at] : NULL;
}

const struct order_entry *order_find_at_most(const struct order *order, uint32_t group, int64_t key)
{
    size_t end =
        count_before(order, (struct order_entry){.key = key, .group = group, .index = UINT32_MAX});
    return end > 0 && order->items[end - 1].group == group ? &order->items[end - 1] : NULL;
}

double order_median(const struct order_entry *sorted, size_t count)
{
    const struct order_entry *low = &sorted[(count - 1) / 2], *high = &sorted[count / 2];
    return ((double)low->key + (double)high->key) / 2;
}

bool order_by_start(struct order *order, const struct profile *profile)
{
    order->count = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (event->timed && !order_add(order, 0, event->start, i))
            return false;
    }
    order_sort(order);
    return true;
}

size_t count_at_most(const void *items, size_t count, size_t item_size, size_t offset, int64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int64_t value;
        memcpy(&value, (const char *)items + middle * item_size + offset, sizeof(value));
        if (value <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
