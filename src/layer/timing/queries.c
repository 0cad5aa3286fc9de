/* SPDX-License-Identifier: MIT */
#include "queries.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>
#include <xxhash.h>

#include "settings/settings.h"
#include "timing_device.h"

/* The last run of a simultaneous-use secondary. No other kind can run twice. */
struct latest_run {
    const struct recording *recording;
    size_t index;
    UT_hash_handle hh;
};

enum query_access family_query_access(const struct device *device, uint32_t family)
{
    const VkQueueFamilyProperties *properties = &device->families[family];
    if (properties->timestampValidBits == 0)
        return ACCESS_NONE;
    if (properties->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))
        return ACCESS_BY_COMMANDS;
    return family_is_transfer_only(properties) && device->added.host_query_reset ? ACCESS_BY_HOST
                                                                                 : ACCESS_NONE;
}

static struct query_cache *cache_of(const struct recording *recording)
{
    return &timing_device_of(recording->device)->cache;
}

static bool may_run_on_two_queues(const struct recording *recording)
{
    const struct device *device = recording->device;
    uint32_t count = 0;
    for (uint32_t i = 0; recording_is_simultaneous(recording) && i < device->queue_count; i++)
        count += device->queues[i].family == recording->family;
    return count > 1;
}

bool queries_begin(struct recording *recording)
{
    const struct device *device = recording->device;
    enum query_access access = family_query_access(device, recording->family);
    if (access == ACCESS_BY_HOST &&
        (recording->is_secondary || recording_is_simultaneous(recording)))
        access = ACCESS_NONE;

    struct queries *queries = queries_of(recording);
    /* Nothing can order one queue's reset before the other's write without risking a deadlock. */
    if (access == ACCESS_BY_COMMANDS && may_run_on_two_queues(recording)) {
        if (device->settings->probe != PROBE_ALWAYS)
            access = ACCESS_WITHHELD;
        else if (!(queries->queue_uses = calloc(device->queue_count, sizeof(struct queue_use))))
            return false;
    }

    queries->access = access;
    queries->is_simultaneous = recording_is_simultaneous(recording);
    if (device->settings->timing == TIMING_SAMPLED) {
        uint64_t seed = atomic_fetch_add(&timing_device_of(device)->next_seed, 1);
        queries->span.random = XXH3_64bits(&seed, sizeof(seed));
    }
    return true;
}

void queries_end(struct recording *recording)
{
    struct queries *queries = queries_of(recording);
    struct latest_run *run = queries->latest_runs;
    HASH_CLEAR(hh, queries->latest_runs);
    while (run) {
        struct latest_run *next = run->hh.next;
        free(run);
        run = next;
    }
}

void queries_release(struct recording *recording)
{
    struct queries *queries = queries_of(recording);
    queries_end(recording);
    query_cache_give_back(cache_of(recording), queries->pools);
    query_cache_give_back(cache_of(recording), queries->stashes);
    free(queries->runs.items);
    free(queries->stashed.items);
    free(queries->queue_uses);
}

/* Gives the first block of `list`, after putting a new one there if it lacks room. */
static struct block *block_with_room(const struct recording *recording, struct block **list,
                                     enum block_kind kind, uint32_t count)
{
    if (*list && (*list)->capacity - (*list)->used >= count)
        return *list;
    bool is_reset_by_host = kind != BLOCK_STASH && recording->device->added.host_query_reset &&
                            (recording->is_in_place || !recording_is_simultaneous(recording));
    struct block *block = query_cache_take(cache_of(recording), kind, is_reset_by_host);
    if (block)
        LL_PREPEND(*list, block);
    return block;
}

bool queries_write(struct recording *recording, VkPipelineStageFlagBits stage)
{
    struct queries *queries = queries_of(recording);
    uint32_t views = recording->pass.views;
    if (queries->own_stamps + views >= MAX_STAMPS)
        return false;
    enum block_kind kind = !queries->pools                       ? BLOCK_SMALL
                           : queries->pools->kind == BLOCK_SMALL ? BLOCK_MEDIUM
                                                                 : BLOCK_LARGE;
    struct block *block = block_with_room(recording, &queries->pools, kind, views);
    if (!block)
        return false;

    recording->device->vk.CmdWriteTimestamp(recording->handle, stage, block->pool,
                                            block->first + block->used);
    queries->last_query = block->used;
    block->used += views;
    queries->own_stamps += views;
    return true;
}

static void reset_own_queries(const struct recording *recording, VkCommandBuffer commands)
{
    const struct block *block;
    LL_FOREACH (queries_of(recording)->pools, block)
        recording->device->vk.CmdResetQueryPool(commands, block->pool, block->first, block->used);
}

/* Copies one of the recording's pools, which must be taken in the list's order. Only the very last
 * query is waited for: on RADV each wait is a round trip to memory. One that is late all the same
 * shows as unavailable. */
static void copy_pool(const struct recording *recording, const struct block *block,
                      VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset)
{
    const struct device_dispatch *vk = &recording->device->vk;
    const struct queries *queries = queries_of(recording);
    const VkDeviceSize stride = sizeof(struct stamp);

    uint32_t count = block->used;
    if (block == queries->pools) {
        count = queries->last_query;
        vk->CmdCopyQueryPoolResults(commands, block->pool, block->first + count, 1, buffer,
                                    offset + count * stride, stride,
                                    STAMP_FLAGS | VK_QUERY_RESULT_WAIT_BIT);
    }
    if (count > 0)
        vk->CmdCopyQueryPoolResults(commands, block->pool, block->first, count, buffer, offset,
                                    stride, STAMP_FLAGS);
}

static void copy_own_results(const struct recording *recording, VkCommandBuffer commands,
                             VkBuffer buffer, VkDeviceSize offset)
{
    offset += queries_of(recording)->own_stamps * (VkDeviceSize)sizeof(struct stamp);
    const struct block *block;
    LL_FOREACH (queries_of(recording)->pools, block) {
        offset -= block->used * sizeof(struct stamp);
        copy_pool(recording, block, commands, buffer, offset);
    }
}

static bool stash_run(struct recording *primary, const struct secondary_execution *run)
{
    struct queries *queries = queries_of(primary);
    uint32_t first_stamp = run->first_stamp + queries_of(run->recording)->own_stamps;
    const struct block *pool;
    LL_FOREACH (queries_of(run->recording)->pools, pool) {
        first_stamp -= pool->used;
        struct block *stash = block_with_room(primary, &queries->stashes, BLOCK_STASH, pool->used);
        struct stashed_range *range = stash ? ARRAY_PUSH(&queries->stashed) : NULL;
        if (!range)
            return false;
        const VkDeviceSize stride = sizeof(struct stamp);
        *range = (struct stashed_range){.buffer = stash->stash.handle,
                                        .region = {.srcOffset = stash->used * stride,
                                                   .dstOffset = first_stamp * stride,
                                                   .size = pool->used * stride}};
        copy_pool(run->recording, pool, primary->handle, range->buffer, range->region.srcOffset);
        stash->used += pool->used;
    }
    return true;
}

/* Frees the queries of the secondaries that have run so far for another run. */
static void settle_runs(struct recording *primary)
{
    struct queries *queries = queries_of(primary);
    if (primary->is_secondary || primary->pass.inside || primary->pass.suspended)
        return;

    for (; queries->settled_runs < queries->runs.count; queries->settled_runs++) {
        struct secondary_execution *run = &queries->runs.items[queries->settled_runs];
        if (!recording_is_simultaneous(run->recording) || run->results == RUN_ORIGINAL)
            continue;
        run->results = stash_run(primary, run) ? RUN_IN_STASH : RUN_LOST;
        reset_own_queries(run->recording, primary->handle);
    }
    queries->has_unsettled_pass_run = false;
}

static struct latest_run *find_latest_run(const struct queries *queries,
                                          const struct recording *secondary)
{
    struct latest_run *latest;
    HASH_FIND_PTR(queries->latest_runs, &secondary, latest);
    return latest;
}

static bool track_repeats(struct queries *queries, struct secondary_execution *run)
{
    struct latest_run *latest = find_latest_run(queries, run->recording);
    if (latest) {
        run->is_first = false;
    } else {
        latest = calloc(1, sizeof(*latest));
        if (!latest)
            return false;
        latest->recording = run->recording;
        HASH_ADD_PTR(queries->latest_runs, recording, latest);
        if (!latest->hh.tbl) {
            free(latest);
            return false;
        }
    }
    latest->index = (size_t)(run - queries->runs.items);
    if (run->recording->usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT)
        queries->has_unsettled_pass_run = true;
    return true;
}

static bool add_run(struct queries *queries, const struct recording *secondary, bool is_original)
{
    uint32_t stamps = is_original ? 0 : queries_of(secondary)->own_stamps;
    struct secondary_execution *run =
        stamps + queries->secondary_stamps < MAX_STAMPS ? ARRAY_PUSH(&queries->runs) : NULL;
    if (!run)
        return false;
    *run = (struct secondary_execution){
        .recording = secondary,
        .first_stamp = queries->secondary_stamps,
        .results = is_original ? RUN_ORIGINAL : RUN_IN_QUERIES,
        .is_first = !is_original,
    };
    queries->is_simultaneous |= queries_of(secondary)->is_simultaneous;
    queries->has_dispatches |= queries_of(secondary)->has_dispatches;
    queries->secondary_stamps += stamps;
    return is_original || !recording_is_simultaneous(secondary) || track_repeats(queries, run);
}

static bool has_unsettled_run(const struct queries *queries, const struct recording *secondary)
{
    const struct latest_run *latest = find_latest_run(queries, secondary);
    return latest && latest->index >= queries->settled_runs;
}

/* Whether the secondary's twin would write queries that still hold an earlier run's results. */
static bool would_overwrite(const struct queries *queries, const struct recording *secondary)
{
    const struct queries *nested = queries_of(secondary);
    bool overwrites = has_unsettled_run(queries, secondary);
    for (size_t i = 0; !overwrites && i < nested->runs.count; i++)
        overwrites = has_unsettled_run(queries, nested->runs.items[i].recording);
    return overwrites;
}

void queries_note_secondary(struct recording *recording, struct command *execute)
{
    struct queries *queries = queries_of(recording);
    const struct recording *secondary = execute->secondary;
    if (would_overwrite(queries, secondary))
        settle_runs(recording);
    bool overwrites = would_overwrite(queries, secondary);
    execute->runs_original = overwrites && recording_is_simultaneous(secondary);

    const struct queries *nested = queries_of(secondary);
    bool added = overwrites == execute->runs_original && add_run(queries, secondary, overwrites);
    for (size_t i = 0; added && i < nested->runs.count; i++) {
        const struct secondary_execution *run = &nested->runs.items[i];
        added = add_run(queries, run->recording, overwrites || run->results == RUN_ORIGINAL);
    }
    if (!added)
        recording->failed = true;
}

bool queries_note_pass(struct recording *recording)
{
    /* The results must be set aside now: that is not possible inside the pass, which may run one of
     * these secondaries again. */
    bool settles = queries_of(recording)->has_unsettled_pass_run;
    if (settles)
        settle_runs(recording);
    return settles;
}

void queries_reset(const struct recording *primary, VkCommandBuffer commands)
{
    const struct queries *queries = queries_of(primary);
    if (queries->stashed.count > 0) /* an earlier execution wrote the same stashes */
        queries_publish_transfers(primary->device, commands);
    reset_own_queries(primary, commands);
    for (size_t i = 0; i < queries->runs.count; i++) {
        if (queries->runs.items[i].is_first)
            reset_own_queries(queries->runs.items[i].recording, commands);
    }
}

void wait_for_earlier_commands(const struct device *device, VkCommandBuffer commands)
{
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    device->vk.CmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 0, NULL);
}

void queries_publish_transfers(const struct device *device, VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    device->vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                  VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                                  &barrier, 0, NULL, 0, NULL);
}

void queries_collect(const struct recording *primary, VkCommandBuffer commands, VkBuffer buffer,
                     VkDeviceSize offset)
{
    const struct queries *queries = queries_of(primary);
    const VkDeviceSize stride = sizeof(struct stamp);
    copy_own_results(primary, commands, buffer, offset + queries->secondary_stamps * stride);
    for (size_t i = 0; i < queries->runs.count; i++) {
        const struct secondary_execution *run = &queries->runs.items[i];
        if (run->results == RUN_IN_QUERIES)
            copy_own_results(run->recording, commands, buffer, offset + run->first_stamp * stride);
    }

    if (queries->stashed.count > 0)
        queries_publish_transfers(primary->device, commands);
    for (size_t i = 0; i < queries->stashed.count; i++) {
        VkBufferCopy region = queries->stashed.items[i].region;
        region.dstOffset += offset;
        primary->device->vk.CmdCopyBuffer(commands, queries->stashed.items[i].buffer, buffer, 1,
                                          &region);
    }
}
