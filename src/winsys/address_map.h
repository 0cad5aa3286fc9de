/* SPDX-License-Identifier: MIT */
/* Which buffer lies at a GPU address: a balanced tree of ranges that do not overlap. The caller
 * does the locking. Addresses have 48 bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct address_range {
    uint64_t address, size;
    uint32_t handle;
    uint64_t offset; /* in the buffer */
    bool gpu_writable;

    /* The CPU's view of the buffer up to the range's end, or NULL. */
    void *view;
    struct address_range *prev, *next; /* among those that have one */
};

/* Zero-initialise it. */
struct address_map {
    void *root;
    struct address_range *viewed;
};

void address_map_finish(struct address_map *map);

/* Adds a copy of `range`, whose addresses are free. Without memory it stays unknown. */
void address_map_insert(struct address_map *map, const struct address_range *range);

/* Forgets, whole, each range that overlaps this one. */
void address_map_remove(struct address_map *map, uint64_t address, uint64_t size);

struct address_range *address_map_find(const struct address_map *map, uint64_t address);

/* The range's first byte, mapped from the DRM file `fd`; NULL if the CPU cannot reach it. */
const char *address_map_view(struct address_map *map, struct address_range *range, int fd);

void address_map_drop_views(struct address_map *map);
