/* SPDX-License-Identifier: MIT */
/* With --shader-details: counts each pass's vertex and pixel shader invocations, with pipeline
 * statistics queries in the twins of primary command buffers.
 *
 * A query begins and ends inside one subpass. So it can be ended early, before a command that
 * Vulkan forbids while it is active, and that pass then has no count.
 *
 * The counts of a submission come back the same way as its timestamps: the host reads them, or an
 * inserted command buffer copies them. */
#pragma once

#include <stdlib.h>

#include "core/device_feature.h"
#include "core/recording.h"
#include "util/macros.h"

/* A device's query pools that no recording holds. */
struct invocation_pools {
    /* Guards `spare`, and each recording's unread counts. It is held across Vulkan calls that do
     * not wait. No lock is taken under it. */
    pthread_mutex_t lock;
    struct invocation_pool *spare;
};

/* Before vkCreateDevice. */
void invocations_request(struct device *device, struct device_request *request);
void invocation_pools_finish(struct invocation_pools *pools, const struct device *device);

/* These follow the back end's calls, on a device that counts. */
void invocations_before(struct recording *recording, const struct command *command);
void invocations_release(struct recording *recording);

struct pass_count {
    const struct command *begin;
    struct invocations invocations;
};

/* The counts of one execution of a twin, in the order of its log. */
struct pass_counts {
    const struct recording *recording;
    size_t read_count; /* under the pools' lock until pass_counts_poll() has returned true */
    struct pass_count passes[];
};

/* How many results one execution of a primary has. */
uint32_t invocations_result_count(const struct recording *primary);
/* Records the copies of those results to `offset` in `buffer`. */
void invocations_collect(const struct recording *primary, VkCommandBuffer commands, VkBuffer buffer,
                         VkDeviceSize offset);

/* Call it just before the twin is submitted. NULL if it counts nothing, or when out of memory. The
 * caller keeps the recording alive, and destroys the result. The calls below take NULL too. */
struct pass_counts *pass_counts_expect(const struct recording *recording, bool host_reads);
/* If the host reads: call it only once this execution is known to have begun. Returns whether all
 * results are in. */
bool pass_counts_poll(struct pass_counts *counts);
/* Otherwise: takes what invocations_collect() has copied. */
void pass_counts_take(struct pass_counts *counts, const struct invocations *results);
void pass_counts_destroy(struct pass_counts *counts);

static inline int pass_count_compare(const void *begin, const void *count)
{
    return COMPARE((uintptr_t)begin, (uintptr_t)((const struct pass_count *)count)->begin);
}

/* NULL if the pass that `begin` begins has no count. */
static inline const struct invocations *pass_counts_find(const struct pass_counts *counts,
                                                         const struct command *begin)
{
    const struct pass_count *found = counts ? bsearch(begin, counts->passes, counts->read_count,
                                                      sizeof(*found), pass_count_compare)
                                            : NULL;
    return found ? &found->invocations : NULL;
}
