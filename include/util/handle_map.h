/* SPDX-License-Identifier: MIT */
/* A map from non-zero handles to pointers. Looking up a key that is present takes no lock and
 * writes nothing, so any number of threads can do it beside a writer. The caller makes sure that
 * a key is not removed while it is being looked up, as Vulkan does for its handles. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct handle_slot {
    _Atomic uint64_t key; /* 0: empty */
    _Atomic(void *) value;
};

struct handle_table {
    size_t mask;                   /* slots - 1 */
    struct handle_table *outgrown; /* kept, since a reader may still be in it */
    struct handle_slot slots[];
};

struct handle_map {
    _Atomic(struct handle_table *) table;
    /* Writers' state is kept off the readers' cache line. */
    char padding[64];
    pthread_mutex_t lock; /* for writers only; no lock is taken under it */
    size_t count;
};

/* `slots` is a power of two, which grows as needed. False when out of memory. */
bool handle_map_init(struct handle_map *map, size_t slots);
/* Calls `release`, unless NULL, on each value that is left. Takes a zeroed map too. */
void handle_map_finish(struct handle_map *map, void (*release)(void *value));
/* False when out of memory or when the key is present. */
bool handle_map_insert(struct handle_map *map, uint64_t key, void *value);
/* These give the value, or NULL if the key is absent. */
void *handle_map_remove(struct handle_map *map, uint64_t key);
void *handle_map_get(struct handle_map *map, uint64_t key);

static inline size_t handle_home(const struct handle_table *table, uint64_t key)
{
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & table->mask;
}

/* An entry only ever moves towards its home slot, and its old slot's key is cleared before that
 * slot's value changes. So a value read between two sightings of the key is the key's. */
static inline void *handle_slot_read(const struct handle_slot *slot, uint64_t key)
{
    if (atomic_load_explicit(&slot->key, memory_order_acquire) != key)
        return NULL;
    void *value = atomic_load_explicit(&slot->value, memory_order_acquire);
    return atomic_load_explicit(&slot->key, memory_order_relaxed) == key ? value : NULL;
}

/* For the hottest paths: tries the home slot alone. On NULL, call handle_map_get(). */
static inline void *handle_map_peek(struct handle_map *map, uint64_t key)
{
    const struct handle_table *table = atomic_load_explicit(&map->table, memory_order_acquire);
    /* An empty slot has the key 0, and may still hold its last value. */
    return key ? handle_slot_read(&table->slots[handle_home(table, key)], key) : NULL;
}

/* handle_map_get(), with its commonest case inline. */
static inline void *handle_map_find(struct handle_map *map, uint64_t key)
{
    void *value = handle_map_peek(map, key);
    return __builtin_expect(value != NULL, 1) ? value : handle_map_get(map, key);
}
