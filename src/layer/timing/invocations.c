/* SPDX-License-Identifier: MIT */
#include "invocations.h"

#include <stdlib.h>
#include <utlist.h>

#include "queries.h"
#include "settings/settings.h"
#include "timing_device.h"
#include "util/message.h"

#define POOL_QUERIES 64u
/* Queries can be reset only outside a pass, so a pass begins with at least this many at hand. Each
 * of its subpasses takes one for each view. */
#define QUERIES_FOR_A_PASS 32u

struct invocation_pool {
    VkQueryPool handle;
    struct invocation_pool *next;
};

struct counted_pass {
    size_t begin; /* its first command in the log */
    VkQueryPool pool;
    uint32_t first_query, query_count;
};

/* What one recording counts. */
struct counting {
    struct invocation_pool *pools; /* newest first */
    ARRAY_OF(struct counted_pass) passes;
    uint32_t result_count;      /* the queries of those passes */
    struct pass_counts *unread; /* of its last execution; under the pools' lock */

    /* While it is recorded. */
    uint32_t next_query;      /* in the newest pool */
    struct counted_pass open; /* without a pool unless this pass is being counted */
    uint32_t active_query;
    bool has_active_query;
};

static struct invocation_pools *pools_of(const struct device *device)
{
    return &timing_device_of(device)->invocation_pools;
}

void invocations_request(struct device *device, struct device_request *request)
{
    if (!device->settings->shader_details)
        return;
    VkPhysicalDeviceFeatures supported;
    device->instance->vk.GetPhysicalDeviceFeatures(device->physical, &supported);
    VkPhysicalDeviceFeatures *features =
        supported.pipelineStatisticsQuery ? device_request_core_features(request) : NULL;
    if (features)
        features->pipelineStatisticsQuery = device->added.pipeline_statistics = true;
    else
        message_once("--shader-details counts no invocations on %s, which has no "
                     "pipelineStatisticsQuery",
                     device->properties.deviceName);
}

void invocation_pools_finish(struct invocation_pools *pools, const struct device *device)
{
    struct invocation_pool *pool, *next;
    LL_FOREACH_SAFE (pools->spare, pool, next) {
        device->vk.DestroyQueryPool(device->handle, pool->handle, device->own_allocator);
        free(pool);
    }
}

static struct invocation_pool *take_pool(const struct device *device)
{
    struct invocation_pools *pools = pools_of(device);
    pthread_mutex_lock(&pools->lock);
    struct invocation_pool *pool = pools->spare;
    if (pool)
        pools->spare = pool->next;
    pthread_mutex_unlock(&pools->lock);
    if (pool)
        return pool;

    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
        .queryCount = POOL_QUERIES,
        .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT,
    };
    pool = malloc(sizeof(*pool));
    if (pool && device->vk.CreateQueryPool(device->handle, &info, device->own_allocator,
                                           &pool->handle) == VK_SUCCESS)
        return pool;
    free(pool);
    return NULL;
}

/* A secondary may inherit a query. A buffer that is pending twice would mix its counts. Nothing may
 * stand between the parts of a suspended pass, not even a reset. */
static bool can_count(const struct recording *recording, const struct command *begin)
{
    if (recording->is_in_place || recording->is_secondary || recording_is_simultaneous(recording) ||
        begin->pass.resumes || begin->pass.suspends)
        return false;
    if (!recording->device->has_statistics_pools)
        return true;
    message_once("--shader-details counts no invocations, since the program has pipeline "
                 "statistics queries of its own; turn those off");
    return false;
}

static void prepare_pass(struct recording *recording, const struct command *begin)
{
    struct counting **slot = &queries_of(recording)->counting;
    if (!can_count(recording, begin) || (!*slot && !(*slot = calloc(1, sizeof(**slot)))))
        return;
    struct counting *counting = *slot;
    if (!counting->pools || counting->next_query + QUERIES_FOR_A_PASS > POOL_QUERIES) {
        struct invocation_pool *pool = take_pool(recording->device);
        if (!pool)
            return;
        LL_PREPEND(counting->pools, pool);
        counting->next_query = 0;
        recording->device->vk.CmdResetQueryPool(recording->handle, pool->handle, 0, POOL_QUERIES);
    }
    counting->open = (struct counted_pass){
        .begin = (size_t)(begin - recording->commands.items),
        .pool = counting->pools->handle,
        .first_query = counting->next_query,
    };
}

/* Vulkan forbids two active queries of one type. While vertices are counted it also forbids mesh
 * draws, which generated commands may hold, and secondaries that do not inherit the query. */
static bool rules_out_a_query(const struct recording *recording, const struct command *command)
{
    enum marker_event event = command_infos[command->id].event;
    switch (command->id) {
    case COMMAND_BeginQuery:
    case COMMAND_BeginQueryIndexedEXT:
        return recording->device->has_statistics_pools;
    case COMMAND_ExecuteCommands:
    case COMMAND_ExecuteGeneratedCommandsEXT:
    case COMMAND_ExecuteGeneratedCommandsNV:
    case COMMAND_DrawClusterHUAWEI:
    case COMMAND_DrawClusterIndirectHUAWEI:
        return true;
    default:
        return event == MARKER_EVENT_DRAW_MESH_TASKS ||
               event == MARKER_EVENT_DRAW_MESH_TASKS_INDIRECT ||
               event == MARKER_EVENT_DRAW_MESH_TASKS_INDIRECT_COUNT;
    }
}

static void begin_query(struct recording *recording, struct counting *counting)
{
    if (!recording_takes_probes(recording) ||
        counting->next_query + recording->pass.views > POOL_QUERIES) {
        counting->open.pool = VK_NULL_HANDLE;
        return;
    }
    counting->active_query = counting->next_query;
    counting->has_active_query = true;
    counting->next_query += recording->pass.views;
    counting->open.query_count += recording->pass.views;
    recording->device->vk.CmdBeginQuery(recording->handle, counting->open.pool,
                                        counting->active_query, 0);
}

static void end_query(struct recording *recording, struct counting *counting)
{
    if (counting->has_active_query)
        recording->device->vk.CmdEndQuery(recording->handle, counting->open.pool,
                                          counting->active_query);
    counting->has_active_query = false;
}

static void keep_pass(struct counting *counting)
{
    if (ARRAY_APPEND(&counting->passes, counting->open))
        counting->result_count += counting->open.query_count;
    counting->open.pool = VK_NULL_HANDLE;
}

/* A subpass's query begins at its first draw: lavapipe 22.3 crashes if one begins while only a
 * compute pipeline has been bound. */
void invocations_before(struct recording *recording, const struct command *command)
{
    if (command->kind == COMMAND_KIND_PASS_BEGIN)
        prepare_pass(recording, command);
    struct counting *counting = queries_of(recording)->counting;
    if (!counting || !counting->open.pool)
        return;
    if (rules_out_a_query(recording, command)) {
        end_query(recording, counting);
        counting->open.pool = VK_NULL_HANDLE;
    } else if (command->kind == COMMAND_KIND_PASS_NEXT) {
        end_query(recording, counting);
    } else if (command->kind == COMMAND_KIND_PASS_END) {
        end_query(recording, counting);
        keep_pass(counting);
    } else if (command->kind == COMMAND_KIND_DRAW && !counting->has_active_query) {
        begin_query(recording, counting);
    }
}

void invocations_release(struct recording *recording)
{
    struct counting *counting = queries_of(recording)->counting;
    if (!counting)
        return;
    struct invocation_pools *pools = pools_of(recording->device);
    pthread_mutex_lock(&pools->lock);
    LL_CONCAT(counting->pools, pools->spare);
    pools->spare = counting->pools;
    pthread_mutex_unlock(&pools->lock);
    free(counting->passes.items);
    free(counting);
}

uint32_t invocations_result_count(const struct recording *primary)
{
    const struct counting *counting = queries_of(primary)->counting;
    return counting ? counting->result_count : 0;
}

void invocations_collect(const struct recording *primary, VkCommandBuffer commands, VkBuffer buffer,
                         VkDeviceSize offset)
{
    const struct counting *counting = queries_of(primary)->counting;
    const VkDeviceSize stride = sizeof(struct invocations);
    for (size_t i = 0; counting && i < counting->passes.count; i++) {
        const struct counted_pass *pass = &counting->passes.items[i];
        if (pass->query_count > 0)
            primary->device->vk.CmdCopyQueryPoolResults(
                commands, pass->pool, pass->first_query, pass->query_count, buffer, offset, stride,
                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        offset += pass->query_count * stride;
    }
}

/* With several views, a driver may spread the count over their queries in any way. */
static void count_next_pass(struct pass_counts *counts, const struct invocations *results,
                            uint32_t result_count)
{
    struct invocations *sum = &counts->passes[counts->read_count++].invocations;
    for (uint32_t i = 0; i < result_count; i++) {
        sum->vertices += results[i].vertices;
        sum->pixels += results[i].pixels;
    }
}

/* The caller holds the pools' lock. After an error the remaining passes have no count. */
static void read_unread(const struct device *device, struct counting *counting)
{
    struct pass_counts *counts = counting->unread;
    VkResult result = VK_SUCCESS;
    while (counts && result == VK_SUCCESS && counts->read_count < counting->passes.count) {
        const struct counted_pass *pass = &counting->passes.items[counts->read_count];
        struct invocations results[POOL_QUERIES];
        if (pass->query_count > 0)
            result = device->vk.GetQueryPoolResults(device->handle, pass->pool, pass->first_query,
                                                    pass->query_count, sizeof(results), results,
                                                    sizeof(*results), VK_QUERY_RESULT_64_BIT);
        if (result == VK_SUCCESS)
            count_next_pass(counts, results, pass->query_count);
    }
    if (result != VK_NOT_READY)
        counting->unread = NULL;
}

struct pass_counts *pass_counts_expect(const struct recording *recording, bool host_reads)
{
    struct counting *counting = recording ? queries_of(recording)->counting : NULL;
    if (!counting || counting->passes.count == 0)
        return NULL;
    struct pass_counts *counts =
        calloc(1, sizeof(*counts) + counting->passes.count * sizeof(*counts->passes));
    if (counts)
        counts->recording = recording;
    for (size_t i = 0; counts && i < counting->passes.count; i++)
        counts->passes[i].begin = &recording->commands.items[counting->passes.items[i].begin];

    /* The program may submit the buffer again only once its last execution has finished. So those
     * results are in, and this one would overwrite them. */
    struct invocation_pools *pools = pools_of(recording->device);
    pthread_mutex_lock(&pools->lock);
    read_unread(recording->device, counting);
    counting->unread = host_reads ? counts : NULL;
    pthread_mutex_unlock(&pools->lock);
    return counts;
}

bool pass_counts_poll(struct pass_counts *counts)
{
    if (!counts)
        return true;
    const struct device *device = counts->recording->device;
    struct counting *counting = queries_of(counts->recording)->counting;
    pthread_mutex_lock(&pools_of(device)->lock);
    if (counting->unread == counts)
        read_unread(device, counting);
    bool is_done = counting->unread != counts;
    pthread_mutex_unlock(&pools_of(device)->lock);
    return is_done;
}

void pass_counts_take(struct pass_counts *counts, const struct invocations *results)
{
    const struct counting *counting = counts ? queries_of(counts->recording)->counting : NULL;
    while (counting && counts->read_count < counting->passes.count) {
        uint32_t query_count = counting->passes.items[counts->read_count].query_count;
        count_next_pass(counts, results, query_count);
        results += query_count;
    }
}

void pass_counts_destroy(struct pass_counts *counts)
{
    if (!counts)
        return;
    struct invocation_pools *pools = pools_of(counts->recording->device);
    struct counting *counting = queries_of(counts->recording)->counting;
    pthread_mutex_lock(&pools->lock);
    if (counting->unread == counts)
        counting->unread = NULL;
    pthread_mutex_unlock(&pools->lock);
    free(counts);
}
