/* SPDX-License-Identifier: MIT */
/* The timestamp queries in one recording.
 *
 * A query must be reset before each write, outside any render pass, and a recording cannot know
 * how many a pass will need. So insertions.c resets them, and copies their results, in command
 * buffers of its own around each execution. An execution's results are those of each run of a
 * secondary, in order, and then the primary's own. */
#pragma once

#include "query_cache.h"
#include "recording.h"

/* command.probe of a timed command. Its own start, if it has one, comes just before its end;
 * otherwise it starts at the end of the command before it. Each takes a query for every view. */
#define PROBE_END_MASK 0x1fffffffu /* the index among the recording's own queries */
#define PROBE_TIMED (1u << 29)
#define PROBE_OWN_START (1u << 30)
#define PROBE_ISOLATED (1u << 31)

enum run_results {
    RUN_IN_QUERIES,
    RUN_IN_STASH,    /* set aside by the primary, since a later run may use the queries again */
    RUN_OVERWRITTEN, /* it ran again where nothing could be set aside: inside one render pass */
};

/* One execution of a probed secondary by a recording. Those that it executes in turn follow it. */
struct secondary_run {
    const struct recording *recording;
    uint32_t first_stamp;
    enum run_results results;
    bool is_first;     /* of that secondary */
    bool is_overwrite; /* it follows a run of the same secondary with no reset between */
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

/* recording.backend_data */
struct queries {
    bool has_timestamps; /* its queue family does */
    uint32_t own_stamps, secondary_stamps;
    struct block *pools; /* newest first */
    uint32_t last_query; /* of the last timestamp, in the newest pool */
    ARRAY_OF(struct secondary_run) runs;
    struct block *stashes;
    ARRAY_OF(struct stashed_range) stashed;

    /* While it is recorded. */
    bool follows_work;
    size_t settled_runs; /* those before it cannot be overwritten any more */
    bool has_unsettled_pass_run;
    struct latest_run *latest_runs;

    /* For simultaneous use; under the timing device's lock. */
    uint64_t last_chain;
    struct queue_use *queue_uses; /* one for each queue, if there are several */
};

static inline struct queries *queries_of(const struct recording *recording)
{
    return recording->backend_data;
}

static inline uint32_t queries_stamp_count(const struct queries *queries)
{
    return queries->secondary_stamps + queries->own_stamps;
}

static inline bool recording_is_simultaneous(const struct recording *recording)
{
    return recording->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
}

/* Whether the layer may write, reset and copy timestamps on such a queue. */
bool family_has_timestamps(const VkQueueFamilyProperties *family);

/* The back end's recording functions. */
bool queries_begin(struct recording *recording);
void queries_before(struct recording *recording, struct command *command);
void queries_after(struct recording *recording, struct command *command);
void queries_end(struct recording *recording);
void queries_release(struct recording *recording);

/* Records the resets that one execution of a primary needs. */
void queries_reset(const struct recording *primary, VkCommandBuffer commands);
/* Records the copies of its results to `offset` in `buffer`. */
void queries_collect(const struct recording *primary, VkCommandBuffer commands, VkBuffer buffer,
                     VkDeviceSize offset);
/* Records a barrier after which transfers and the host see what earlier transfers wrote. */
void queries_publish_transfers(const struct device *device, VkCommandBuffer commands);
