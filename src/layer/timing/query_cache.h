/* SPDX-License-Identifier: MIT */
/* A device's blocks of timestamp queries and the buffers that their results are set aside in. Each
 * is made on demand, lent to one recording at a time, and destroyed with the device. Thread-safe.
 */
#pragma once

#include "core/device.h"

/* One query's result, as vkCmdCopyQueryPoolResults writes it. */
struct stamp {
    uint64_t ticks;
    uint64_t available;
};

#define STAMP_FLAGS (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)

enum block_kind {
    BLOCK_SMALL,
    BLOCK_MEDIUM,
    BLOCK_LARGE,
    BLOCK_STASH, /* a buffer with room for a large block's results */
    BLOCK_KINDS,
};

struct block {
    struct block *next;
    enum block_kind kind;
    bool is_reset_by_host;
    uint32_t capacity, used; /* in queries */
    VkQueryPool pool;        /* shared with other blocks; the one at its start destroys it */
    uint32_t first;          /* query in `pool` */
    struct host_buffer stash;
};

struct query_cache {
    struct device *device;
    /* Guards `spare`. No lock is taken under it. */
    pthread_mutex_t lock;
    struct block *spare[BLOCK_KINDS][2]; /* by `is_reset_by_host` */
};

void query_cache_init(struct query_cache *cache, struct device *device);
/* Every block must have been given back. */
void query_cache_finish(struct query_cache *cache);
/* NULL when out of memory. With `is_reset_by_host` its queries are reset, since a command buffer
 * with no twin writes its timestamps even if it goes unmeasured. Otherwise they are in no known
 * state. The two sorts share no pool: the validation layer loses track of a multiview secondary's
 * queries that commands have reset, and would report the host's next reset. */
struct block *query_cache_take(struct query_cache *cache, enum block_kind kind,
                               bool is_reset_by_host);
/* Resets the used queries on the host, if they have been written. No work on them may be pending.
 */
void block_reset(const struct block *block, const struct device *device);
/* Takes a list, on which no work may be pending. The host's resets are done here, because during a
 * capture the caller is mostly the worker. */
void query_cache_give_back(struct query_cache *cache, struct block *blocks);
