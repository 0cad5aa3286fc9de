/* SPDX-License-Identifier: MIT */
/* The copier. A copy has the driver's packets in order, without anchors, with RGP's markers. */
#pragma once

#include "rewrite/call_list.h"
#include "rewrite/stream.h"

/* GPU memory for copies, aligned to PM4_IB_ALIGN_DWORDS. It is only written. */
struct copier_block {
    uint32_t *cpu;
    uint64_t address;
    uint32_t dwords;
};

/* GFX9 needs this much scratch memory for a workaround that precedes each timestamp. */
#define COPIER_SCRATCH_BYTES 256u

/* The events that were marked for a call and its repeats. */
struct marked_call {
    const struct call_list *call_list;
    const struct api_call *call;
    uint32_t commands_id, first_event, event_count; /* As in the markers. */
    /* The last this many are a launch and its repeats themselves. The driver added the others. */
    uint32_t own_count;
    bool is_certain; /* Otherwise the driver may have added them for a neighbouring call. */
};

struct copier_client {
    void *user;
    uint64_t device_id; /* Any number that tells the VkDevice from others. */
    uint64_t scratch_address;
    bool enables_counters; /* In each command buffer; see spm_emit_enable(). */

    bool (*allocate)(void *user, uint32_t min_dwords, struct copier_block *block);

    /* NULL for an unknown number. */
    const struct call_list *(*find_call_list)(void *user, uint32_t number);

    /* The hash under which RGP finds the code, or 0. `pipeline` is NULL unless a call list gave it.
     */
    uint64_t (*name_shaders)(void *user, const struct shader_set *shaders, void *pipeline);

    /* Where to write the GPU's clock at the start and then at the end of a primary command buffer,
     * as two 64-bit values, or 0. `call_list` is NULL for work that has none; `id` is that of the
     * markers. */
    uint64_t (*timestamp_address)(void *user, const struct call_list *call_list, uint32_t id);

    /* Optional. Called for each call that got its markers, in the order of execution. */
    void (*note_call)(void *user, const struct marked_call *call);
};

struct copier_counts {
    uint64_t events;
    uint64_t unattributed; /* Events that no call list explains. */
    uint64_t generated;    /* Executions of device-generated commands, which get no markers. */
};

/* An IB to submit. */
struct copier_ib {
    uint64_t address;
    uint32_t dwords;
};

struct copier;

/* NULL when out of memory. */
struct copier *copier_create(enum gfx_level level, const struct copier_client *client);
void copier_destroy(struct copier *copier);

/* Copies each IB that has steps, and stores the copy in `ibs` under the IB's number. After a
 * failure no copy may be used. In a gang, copy the leader's stream first and then the others with
 * `follows` set: their task shaders repeat the leader's events. */
enum stream_result copier_copy(struct copier *copier, const struct stream *stream,
                               enum pm4_ring ring, bool follows, struct copier_ib *ibs);

/* Over all copies that succeeded. */
struct copier_counts copier_counts(const struct copier *copier);
/* Goes back to earlier counts, because the copies since then will not run. */
void copier_restore_counts(struct copier *copier, struct copier_counts counts);
