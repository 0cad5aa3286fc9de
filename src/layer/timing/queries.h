/* SPDX-License-Identifier: MIT */
/* The timestamp queries in one recording.
 *
 * A query must be reset before each write. The host does that, and reads the results, where it can
 * (host_reads.h). Otherwise insertions.c adds command buffers around each execution, because Vulkan
 * allows no reset inside a render pass. An execution's results are those of each run of a
 * secondary, in order, and then the primary's own. */
#pragma once

#include "core/recording.h"
#include "query_cache.h"

/* A recording's own queries, and its secondaries' together, number fewer than this. */
#define MAX_STAMPS (1u << 24)

/* How a queue family's queries can be reset and read. */
enum query_access {
    ACCESS_NONE,
    ACCESS_WITHHELD,    /* of a recording: two queues might write the same queries at once */
    ACCESS_BY_COMMANDS, /* by commands or by the host */
    ACCESS_BY_HOST,     /* by the host alone, as on a transfer queue */
};

enum run_results {
    RUN_IN_QUERIES,
    RUN_IN_STASH, /* set aside by the primary, since a later run may use the queries again */
    RUN_ORIGINAL, /* it ran again where nothing could be set aside, and so without its twin */
    RUN_LOST,     /* there was no memory for a stash */
};

/* A "run": one execution of a probed secondary by a recording. The runs of any secondaries that it
 * executes itself follow it in the list. */
struct secondary_execution {
    const struct recording *recording;
    uint32_t first_stamp;
    enum run_results results;
    bool is_first; /* of that secondary */
};

struct stashed_range {
    VkBuffer buffer;
    VkBufferCopy region; /* dstOffset counts from the execution's results */
};

/* The serials of a queue's submissions that involved a recording. */
struct queue_use {
    uint32_t last;
    _Atomic uint32_t last_contested; /* while it was also pending on another queue; 0 if none */
};

/* See spans.h. */
struct span_state {
    bool is_open;
    bool can_start;       /* the last timestamp can serve as the next span's start */
    bool follows_barrier; /* only barriers have come since `can_start` was true */
    bool has_secondaries;
    size_t first_command; /* of the open span */
    uint32_t last_stamp;
    uint64_t work_count;
    enum command_kind last_work;
    uint64_t random; /* chooses the samples */
};

/* recording.backend_data */
struct queries {
    enum query_access access;
    /* Each is also set if it holds for one of its secondaries. */
    bool is_simultaneous, has_dispatches;
    uint32_t own_stamps, secondary_stamps;
    struct block *pools; /* newest first */
    uint32_t last_query; /* of the last timestamp, in the newest pool */
    ARRAY_OF(struct secondary_execution) runs;
    struct block *stashes;
    ARRAY_OF(struct stashed_range) stashed;
    struct counting *counting; /* see invocations.h; NULL if it counts none */

    /* While it is recorded. */
    struct span_state span;
    size_t settled_runs; /* the results of the secondaries before this index are safe from reuse */
    bool has_unsettled_pass_run;
    struct latest_run *latest_runs;

    /* Under the timing device's lock. */
    struct stamp *unread;         /* where its own results belong, until the host has read them */
    uint64_t last_chain;          /* for simultaneous use, as is the next */
    struct queue_use *queue_uses; /* one for each queue, if several can run it at once */
};

static inline struct queries *queries_of(const struct recording *recording)
{
    return recording->backend_data;
}

static inline bool queries_are_written(const struct queries *queries)
{
    return queries->access >= ACCESS_BY_COMMANDS;
}

static inline uint32_t queries_stamp_count(const struct queries *queries)
{
    return queries->secondary_stamps + queries->own_stamps;
}

static inline bool recording_is_simultaneous(const struct recording *recording)
{
    return recording->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
}

static inline bool family_is_transfer_only(const VkQueueFamilyProperties *family)
{
    return (family->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT |
                                  VK_QUEUE_TRANSFER_BIT)) == VK_QUEUE_TRANSFER_BIT;
}

enum query_access family_query_access(const struct device *device, uint32_t family);

bool queries_begin(struct recording *recording);
void queries_end(struct recording *recording);
void queries_release(struct recording *recording);

/* Records a timestamp, which takes the next own stamp for each view. False when out of memory. */
bool queries_write(struct recording *recording, VkPipelineStageFlagBits stage);
/* Call these before the command. They may record copies and resets of secondaries' queries. */
void queries_note_secondary(struct recording *recording, struct command *execute);
bool queries_note_pass(struct recording *recording); /* true if it may have recorded any */

/* Records the resets that one execution of a primary needs. */
void queries_reset(const struct recording *primary, VkCommandBuffer commands);
/* Records the copies of its results to `offset` in `buffer`. */
void queries_collect(const struct recording *primary, VkCommandBuffer commands, VkBuffer buffer,
                     VkDeviceSize offset);
/* Records a barrier between all earlier and all later commands, which flushes nothing. */
void wait_for_earlier_commands(const struct device *device, VkCommandBuffer commands);
/* Records a barrier after which transfers and the host see what earlier transfers wrote. */
void queries_publish_transfers(const struct device *device, VkCommandBuffer commands);
