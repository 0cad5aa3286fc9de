/* SPDX-License-Identifier: MIT */
/* The memory that the layer shares with its guardian. The guardian reads it only after the program
 * has died, which can be between any two stores: a count is raised after its item is written. Both
 * sides come from one build, so pointers aside, structures are passed as they are. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "guardian/guardian.h"
#include "tracer/shader_journal.h"

#define GUARDIAN_NAME "sqtt-guardian"

/* The descriptors that the guardian is started with. */
enum {
    GUARDIAN_RECORD_FD = 3,
    /* One message waits here, with the GPU's descriptor and perhaps the wrapper's journal. */
    GUARDIAN_SOCKET_FD = 4,
};

#define RECORD_MAX_RINGS 64
#define RECORD_MAX_QUEUES 32
#define RECORD_MAX_EVENTS (sizeof(void *) == 8 ? 1u << 20 : 1u << 16)
#define RECORD_CONTEXT_BYTES ((sizeof(void *) == 8 ? 64u : 4u) << 20)
#define RECORD_PAGE_BYTES 4096

struct recorded_event {
    struct rgp_queue_event event;
    uint32_t block_offset;
    atomic_uint block_handle; /* of its timestamps, or 0 */
};

struct guardian_record {
    /* An upgrade can replace the guardian under a running program. */
    char version[32];

    atomic_bool on_duty;
    /* Traces overlap while their files are written. Only the latest one's guardian stops the trace
     * unit and gives back the clocks and the VMID. */
    atomic_bool owns_gpu;
    atomic_bool is_whole;
    /* The status buffer of the trace that took `owns_gpu` from this one, while that exists. */
    atomic_bool has_next_status;
    struct winsys_buffer next_status;

    char program[NAME_MAX + 1], folder[PATH_MAX], log_file[PATH_MAX];
    pid_t pid;
    struct capture_extent extent;
    atomic_size_t context_bytes;
    char context[RECORD_CONTEXT_BYTES];

    struct chip chip;
    char chip_name[32];
    struct winsys_node node;
    struct winsys_held_state holds;
    struct winsys_clocks clocks;
    struct gpu_trace trace;
    struct winsys_ring rings[RECORD_MAX_RINGS];
    atomic_uint ring_count;

    struct rgp_queue queues[RECORD_MAX_QUEUES];
    size_t queue_count;
    struct rgp_clock_sample clock_sample;
    bool has_clock_sample;
    atomic_uint event_count;
    struct recorded_event events[RECORD_MAX_EVENTS];

    _Alignas(RECORD_PAGE_BYTES) char shader_journal[SHADER_JOURNAL_BYTES];
};
