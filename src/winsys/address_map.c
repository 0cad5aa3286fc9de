/* SPDX-License-Identifier: MIT */
#include "address_map.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <utlist.h>

#include "internal.h"

/* Ranges that overlap are equal, so a search finds one that overlaps its key. */
static int compare(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static struct address_range *find_overlap(const struct address_map *map, uint64_t address,
                                          uint64_t size)
{
    struct address_range key = {.address = address, .size = size};
    struct address_range **node = tfind(&key, &map->root, compare);
    return node ? *node : NULL;
}

static void drop_view(struct address_map *map, struct address_range *range)
{
    munmap(range->view, (size_t)(range->offset + range->size));
    range->view = NULL;
    DL_DELETE(map->viewed, range);
}

void address_map_drop_views(struct address_map *map)
{
    while (map->viewed)
        drop_view(map, map->viewed);
}

void address_map_finish(struct address_map *map)
{
    address_map_drop_views(map);
    tdestroy(map->root, free);
}

void address_map_insert(struct address_map *map, const struct address_range *range)
{
    struct address_range *copy = malloc(sizeof(*copy));
    if (!copy)
        return;
    *copy = *range;
    if (!tsearch(copy, &map->root, compare))
        free(copy);
}

void address_map_remove(struct address_map *map, uint64_t address, uint64_t size)
{
    for (struct address_range *range; (range = find_overlap(map, address, size));) {
        tdelete(range, &map->root, compare);
        if (range->view)
            drop_view(map, range);
        free(range);
    }
}

struct address_range *address_map_find(const struct address_map *map, uint64_t address)
{
    return find_overlap(map, address, 1);
}

const char *address_map_view(struct address_map *map, struct address_range *range, int fd)
{
    if (!range->view) {
        range->view = buffer_map(fd, range->handle, range->offset + range->size, PROT_READ);
        if (!range->view)
            return NULL;
        DL_APPEND(map->viewed, range);
    }
    return (const char *)range->view + range->offset;
}
