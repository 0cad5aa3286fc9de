/* SPDX-License-Identifier: MIT */
#include "query_cache.h"

#include <stdlib.h>
#include <utlist.h>

/* Each pool is a buffer of the kernel's, and the time that RADV takes to submit or free buffers
 * grows with the square of their number. So small blocks share a pool. */
#define POOL_QUERIES 4096

static const uint32_t capacities[BLOCK_KINDS] = {
    [BLOCK_SMALL] = 64,
    [BLOCK_MEDIUM] = 512,
    [BLOCK_LARGE] = POOL_QUERIES,
    [BLOCK_STASH] = POOL_QUERIES,
};

void query_cache_init(struct query_cache *cache, struct device *device)
{
    *cache = (struct query_cache){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void query_cache_finish(struct query_cache *cache)
{
    struct device *device = cache->device;
    for (int kind = 0; kind < BLOCK_KINDS; kind++) {
        struct block *block, *next;
        LL_CONCAT(cache->spare[kind][false], cache->spare[kind][true]);
        LL_FOREACH_SAFE (cache->spare[kind][false], block, next) {
            if (kind == BLOCK_STASH)
                host_buffer_destroy(device, &block->stash);
            else if (block->first == 0)
                device->vk.DestroyQueryPool(device->handle, block->pool, device->own_allocator);
            free(block);
        }
    }
}

static struct block *create_block(struct device *device, enum block_kind kind,
                                  bool is_reset_by_host)
{
    struct block *block = malloc(sizeof(*block));
    if (!block)
        return NULL;
    *block = (struct block){
        .kind = kind, .is_reset_by_host = is_reset_by_host, .capacity = capacities[kind]};

    VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = POOL_QUERIES,
    };
    VkResult result =
        kind == BLOCK_STASH
            ? host_buffer_create(device, block->capacity * sizeof(struct stamp), &block->stash)
            : device->vk.CreateQueryPool(device->handle, &info, device->own_allocator,
                                         &block->pool);
    if (result != VK_SUCCESS) {
        free(block);
        return NULL;
    }
    if (is_reset_by_host)
        device->vk.ResetQueryPoolEXT(device->handle, block->pool, 0, POOL_QUERIES);
    return block;
}

/* A recording writes all of its queries or none. Resetting twice would be valid, but the validation
 * layer reports it while any other part of the pool is in use (1.4.363). */
void block_reset(const struct block *block, const struct device *device)
{
    struct stamp first;
    if (block->used > 0 &&
        device->vk.GetQueryPoolResults(device->handle, block->pool, block->first, 1, sizeof(first),
                                       &first, sizeof(first), STAMP_FLAGS) != VK_NOT_READY)
        device->vk.ResetQueryPoolEXT(device->handle, block->pool, block->first, block->used);
}

/* Makes spare blocks of the rest of a new block's pool. */
static void share_pool(struct query_cache *cache, const struct block *owner)
{
    struct block *blocks = NULL;
    for (uint32_t first = owner->capacity; first < POOL_QUERIES; first += owner->capacity) {
        struct block *block = malloc(sizeof(*block));
        if (!block)
            break;
        *block = *owner;
        block->first = first;
        LL_PREPEND(blocks, block);
    }
    query_cache_give_back(cache, blocks);
}

struct block *query_cache_take(struct query_cache *cache, enum block_kind kind,
                               bool is_reset_by_host)
{
    pthread_mutex_lock(&cache->lock);
    struct block *block = cache->spare[kind][is_reset_by_host];
    if (block) {
        cache->spare[kind][is_reset_by_host] = block->next;
        __builtin_prefetch(block->next, 1);
    }
    pthread_mutex_unlock(&cache->lock);

    if (!block) {
        block = create_block(cache->device, kind, is_reset_by_host);
        if (!block)
            return NULL;
        share_pool(cache, block);
    }
    block->next = NULL;
    return block;
}

void query_cache_give_back(struct query_cache *cache, struct block *blocks)
{
    if (!blocks)
        return;
    struct block *block, *next;
    LL_FOREACH (blocks, block) {
        if (block->is_reset_by_host)
            block_reset(block, cache->device);
        block->used = 0;
    }
    pthread_mutex_lock(&cache->lock);
    LL_FOREACH_SAFE (blocks, block, next)
        LL_PREPEND(cache->spare[block->kind][block->is_reset_by_host], block);
    pthread_mutex_unlock(&cache->lock);
}
