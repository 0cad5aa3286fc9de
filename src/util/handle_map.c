/* SPDX-License-Identifier: MIT */
#include "util/handle_map.h"

#include <stdlib.h>

static struct handle_table *table_create(size_t slots)
{
    struct handle_table *table = calloc(1, sizeof(*table) + slots * sizeof(table->slots[0]));
    if (table)
        table->mask = slots - 1;
    return table;
}

/* The slot that holds the key, or the empty one where it would go. */
static struct handle_slot *table_find(struct handle_table *table, uint64_t key)
{
    size_t index = handle_home(table, key);
    for (uint64_t found; (found = table->slots[index].key) != 0 && found != key;)
        index = (index + 1) & table->mask;
    return &table->slots[index];
}

static void slot_fill(struct handle_slot *slot, uint64_t key, void *value)
{
    atomic_store_explicit(&slot->value, value, memory_order_release);
    atomic_store_explicit(&slot->key, key, memory_order_release);
}

static bool map_grow(struct handle_map *map)
{
    struct handle_table *old = map->table;
    struct handle_table *table = table_create(2 * (old->mask + 1));
    if (!table)
        return false;
    for (size_t i = 0; i <= old->mask; i++) {
        uint64_t key = old->slots[i].key;
        if (key)
            slot_fill(table_find(table, key), key, old->slots[i].value);
    }
    table->outgrown = old;
    map->table = table;
    return true;
}

bool handle_map_init(struct handle_map *map, size_t slots)
{
    pthread_mutex_init(&map->lock, NULL);
    map->count = 0;
    map->table = table_create(slots);
    return map->table != NULL;
}

void handle_map_finish(struct handle_map *map, void (*release)(void *value))
{
    struct handle_table *table = map->table;
    for (size_t i = 0; table && release && i <= table->mask; i++) {
        if (table->slots[i].key)
            release(table->slots[i].value);
    }
    while (table) {
        struct handle_table *outgrown = table->outgrown;
        free(table);
        table = outgrown;
    }
    map->table = NULL;
}

bool handle_map_insert(struct handle_map *map, uint64_t key, void *value)
{
    bool inserted = false;
    pthread_mutex_lock(&map->lock);
    if (key && (map->count < map->table->mask / 2 || map_grow(map))) {
        struct handle_slot *slot = table_find(map->table, key);
        inserted = slot->key == 0;
        if (inserted) {
            slot_fill(slot, key, value);
            map->count++;
        }
    }
    pthread_mutex_unlock(&map->lock);
    return inserted;
}

/* Empties a slot, and moves later entries up so that no search stops short of one. */
static void table_close_gap(struct handle_table *table, size_t gap)
{
    table->slots[gap].key = 0;
    for (size_t i = (gap + 1) & table->mask; table->slots[i].key; i = (i + 1) & table->mask) {
        uint64_t key = table->slots[i].key;
        if (((i - handle_home(table, key)) & table->mask) >= ((i - gap) & table->mask)) {
            slot_fill(&table->slots[gap], key, table->slots[i].value);
            table->slots[i].key = 0;
            gap = i;
        }
    }
}

void *handle_map_remove(struct handle_map *map, uint64_t key)
{
    void *value = NULL;
    pthread_mutex_lock(&map->lock);
    struct handle_table *table = map->table;
    struct handle_slot *slot = table_find(table, key);
    if (slot->key) {
        value = slot->value;
        table_close_gap(table, (size_t)(slot - table->slots));
        map->count--;
    }
    pthread_mutex_unlock(&map->lock);
    return value;
}

void *handle_map_get(struct handle_map *map, uint64_t key)
{
    if (!key)
        return NULL;
    void *value = handle_slot_read(table_find(map->table, key), key);
    if (value)
        return value;

    /* It is absent, or a removal moved it past us. */
    pthread_mutex_lock(&map->lock);
    value = handle_slot_read(table_find(map->table, key), key);
    pthread_mutex_unlock(&map->lock);
    return value;
}
