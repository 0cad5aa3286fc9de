/* SPDX-License-Identifier: MIT */
#include "query_cache.h"

#include <stdlib.h>
#include <utlist.h>

static const uint32_t capacities[BLOCK_KINDS] = {
    [BLOCK_SMALL_POOL] = 64,
    [BLOCK_MEDIUM_POOL] = 512,
    [BLOCK_LARGE_POOL] = 4096,
    [BLOCK_STASH] = 4096,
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
        LL_FOREACH_SAFE (cache->spare[kind], block, next) {
            if (kind == BLOCK_STASH)
                host_buffer_destroy(device, &block->stash);
            else
                device->vk.DestroyQueryPool(device->handle, block->pool, NULL);
            free(block);
        }
    }
}

static struct block *create_block(struct device *device, enum block_kind kind)
{
    struct block *block = malloc(sizeof(*block));
    if (!block)
        return NULL;
    *block = (struct block){.kind = kind, .capacity = capacities[kind]};

    VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = block->capacity,
    };
    VkResult result =
        kind == BLOCK_STASH
            ? host_buffer_create(device, block->capacity * sizeof(struct stamp), &block->stash)
            : device->vk.CreateQueryPool(device->handle, &info, NULL, &block->pool);
    if (result != VK_SUCCESS) {
        free(block);
        return NULL;
    }
    return block;
}

struct block *query_cache_take(struct query_cache *cache, enum block_kind kind)
{
    pthread_mutex_lock(&cache->lock);
    struct block *block = cache->spare[kind];
    if (block)
        cache->spare[kind] = block->next;
    pthread_mutex_unlock(&cache->lock);

    if (!block)
        return create_block(cache->device, kind);
    block->next = NULL;
    block->used = 0;
    return block;
}

void query_cache_give_back(struct query_cache *cache, struct block *blocks)
{
    if (!blocks)
        return;
    pthread_mutex_lock(&cache->lock);
    struct block *block, *next;
    LL_FOREACH_SAFE (blocks, block, next)
        LL_PREPEND(cache->spare[block->kind], block);
    pthread_mutex_unlock(&cache->lock);
}
