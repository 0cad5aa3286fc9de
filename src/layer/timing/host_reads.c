/* SPDX-License-Identifier: MIT */
#include "host_reads.h"

#include <utlist.h>

#include "timing_device.h"

static bool is_read_by_host(const struct recording *recording)
{
    return recording && queries_of(recording)->access == ACCESS_BY_HOST;
}

/* A failure leaves the stamps unavailable. */
static void fetch(const struct recording *recording)
{
    const struct device *device = recording->device;
    struct queries *queries = queries_of(recording);
    struct stamp *stamps = queries->unread + queries->own_stamps;
    const struct block *block;
    LL_FOREACH (queries->pools, block) {
        stamps -= block->used;
        device->vk.GetQueryPoolResults(device->handle, block->pool, block->first, block->used,
                                       block->used * sizeof(*stamps), stamps, sizeof(*stamps),
                                       STAMP_FLAGS);
    }
}

void host_reads_reset(const struct recording *recording)
{
    if (!is_read_by_host(recording))
        return;
    struct queries *queries = queries_of(recording);
    if (queries->unread)
        fetch(recording);
    queries->unread = NULL;

    const struct device *device = recording->device;
    const struct block *block;
    LL_FOREACH (queries->pools, block)
        device->vk.ResetQueryPoolEXT(device->handle, block->pool, block->first, block->used);
}

void host_reads_expect(const struct recording *recording, struct stamp *stamps)
{
    if (!is_read_by_host(recording))
        return;
    struct timing_device *timing = timing_device_of(recording->device);
    pthread_mutex_lock(&timing->lock);
    queries_of(recording)->unread = stamps;
    pthread_mutex_unlock(&timing->lock);
}

bool host_reads_conclude(const struct recording *recording, const struct stamp *stamps,
                         bool has_finished)
{
    if (!is_read_by_host(recording))
        return true;
    struct timing_device *timing = timing_device_of(recording->device);
    struct queries *queries = queries_of(recording);
    bool is_filled = true;
    pthread_mutex_lock(&timing->lock);
    if (queries->unread == stamps) {
        is_filled = has_finished && !timing->exiting;
        if (is_filled)
            fetch(recording);
        queries->unread = NULL;
    }
    pthread_mutex_unlock(&timing->lock);
    return is_filled;
}
