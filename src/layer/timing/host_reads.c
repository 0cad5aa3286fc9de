/* SPDX-License-Identifier: MIT */
#include "host_reads.h"

#include <utlist.h>

#include "timing_device.h"

/* A primary or one of its secondaries, and where its own stamps lie among the execution's. */
struct part {
    struct queries *queries;
    uint32_t first_stamp;
};

static size_t part_count(const struct recording *primary)
{
    return queries_of(primary)->runs.count + 1;
}

static struct part part_at(const struct recording *primary, size_t index)
{
    struct queries *own = queries_of(primary);
    if (index == own->runs.count)
        return (struct part){.queries = own, .first_stamp = own->secondary_stamps};
    const struct secondary_execution *run = &own->runs.items[index];
    return (struct part){.queries = queries_of(run->recording), .first_stamp = run->first_stamp};
}

bool host_reads_serve(const struct submission *submission)
{
    for (size_t i = 0; i < submission->execution_count; i++) {
        const struct recording *primary = submission->executions[i].recording;
        if (primary && queries_stamp_count(queries_of(primary)) > 0 &&
            queries_of(primary)->is_simultaneous)
            return false;
    }
    return submission->queue->device->added.host_query_reset;
}

/* False if some results are not ready. An error leaves the stamps unavailable for good. */
static bool fetch(const struct device *device, const struct queries *queries)
{
    bool is_final = true;
    struct stamp *stamps = queries->unread + queries->own_stamps;
    const struct block *block;
    LL_FOREACH (queries->pools, block) {
        stamps -= block->used;
        is_final &=
            device->vk.GetQueryPoolResults(device->handle, block->pool, block->first, block->used,
                                           block->used * sizeof(*stamps), stamps, sizeof(*stamps),
                                           STAMP_FLAGS) != VK_NOT_READY;
    }
    return is_final;
}

static pthread_mutex_t *lock_of(const struct recording *recording)
{
    return &timing_device_of(recording->device)->lock;
}

/* A one-time buffer is submitted for the first time. If it has no secondaries either, no other
 * thread can be using its queries yet, so they need no lock. */
static bool has_new_queries(const struct recording *primary)
{
    return (primary->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) &&
           part_count(primary) == 1;
}

void host_reads_rescue(const struct recording *primary)
{
    if (!primary || has_new_queries(primary))
        return;
    pthread_mutex_lock(lock_of(primary));
    for (size_t i = 0; i < part_count(primary); i++) {
        struct queries *queries = part_at(primary, i).queries;
        if (queries->unread)
            fetch(primary->device, queries);
        queries->unread = NULL;
    }
    pthread_mutex_unlock(lock_of(primary));
}

void host_reads_expect(const struct recording *primary, struct stamp *stamps)
{
    if (!primary)
        return;
    const struct device *device = primary->device;
    bool needs_lock = !has_new_queries(primary);
    if (needs_lock)
        pthread_mutex_lock(lock_of(primary));
    for (size_t i = 0; i < part_count(primary); i++) {
        struct part part = part_at(primary, i);
        const struct block *block;
        /* A block has been reset when it is handed out, and a one-time buffer has not run since. */
        bool is_fresh = part.queries == queries_of(primary) &&
                        (primary->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        LL_FOREACH (part.queries->pools, block) {
            if (!is_fresh || !block->is_reset_by_host)
                block_reset(block, device);
        }
        part.queries->unread = stamps ? stamps + part.first_stamp : NULL;
    }
    if (needs_lock)
        pthread_mutex_unlock(lock_of(primary));
}

void host_reads_discard(const struct recording *primary)
{
    if (!primary || !primary->is_in_place || queries_of(primary)->is_simultaneous ||
        !primary->device->added.host_query_reset)
        return;
    host_reads_rescue(primary);
    host_reads_expect(primary, NULL);
}

/* Makes the queries forget `stamps`: at once, or with `fetches` once their results are in. False if
 * some are still awaited. */
static bool let_go(const struct recording *primary, const struct stamp *stamps, bool fetches)
{
    if (!primary)
        return true;
    bool is_final = true;
    pthread_mutex_lock(lock_of(primary));
    for (size_t i = 0; i < part_count(primary); i++) {
        struct part part = part_at(primary, i);
        if (part.queries->unread != stamps + part.first_stamp)
            continue;
        if (!fetches || fetch(primary->device, part.queries))
            part.queries->unread = NULL;
        else
            is_final = false;
    }
    pthread_mutex_unlock(lock_of(primary));
    return is_final;
}

bool host_reads_poll(const struct recording *primary, const struct stamp *stamps)
{
    return let_go(primary, stamps, true);
}

bool host_reads_have_begun(const struct device *device, const struct stamp *stamps, size_t count)
{
    size_t missing = 0;
    pthread_mutex_lock(&timing_device_of(device)->lock);
    while (missing < count && !stamps[missing].available)
        missing++;
    pthread_mutex_unlock(&timing_device_of(device)->lock);
    return missing < count;
}

void host_reads_abandon(const struct recording *primary, const struct stamp *stamps)
{
    let_go(primary, stamps, false);
}
