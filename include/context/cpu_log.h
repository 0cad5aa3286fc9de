/* SPDX-License-Identifier: MIT */
/* A ring of the program's latest Vulkan calls and frames. Any thread adds to it without a lock and
 * never waits; a reader that falls a whole ring behind loses the oldest entries, and is told so. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "context/calls.h"
#include "util/clock.h"

#define CPU_LOG_CAPACITY 65536
#define THREAD_NAME_SIZE 16 /* the kernel's TASK_COMM_LEN */

enum cpu_entry_type {
    CPU_ENTRY_CALL,
    CPU_ENTRY_FRAME,
    CPU_ENTRY_HITCH, /* a frame that --slow-frame names */
};

struct cpu_entry {
    uint64_t start_ns, end_ns;
    uint64_t detail; /* a call's, or a frame's number */
    uint32_t tid;
    uint16_t type; /* enum cpu_entry_type */
    uint16_t kind; /* enum cpu_call_kind */
    char thread_name[THREAD_NAME_SIZE];
};

/* Zero-initialise it. */
struct cpu_log {
    atomic_bool is_on;
    struct cpu_ring *_Atomic ring; /* allocated when the log is first switched on */
};

/* One thread at a time. Out of memory, the log stays off. */
void cpu_log_switch(struct cpu_log *log, bool on);
void cpu_log_finish(struct cpu_log *log);

/* The time, or 0 while the log is off. Take it before a call, and pass it to cpu_log_call(). */
static inline uint64_t cpu_log_now(const struct cpu_log *log)
{
    return log->is_on ? monotonic_ns() : 0;
}

/* Fills in the calling thread. The log must have been on at some time. */
void cpu_log_add(struct cpu_log *log, struct cpu_entry *entry);

/* Adds a call that has just returned, unless `start_ns` is 0. */
static inline void cpu_log_call(struct cpu_log *log, enum cpu_call_kind kind, uint64_t start_ns,
                                uint64_t detail)
{
    if (start_ns)
        cpu_log_add(log, &(struct cpu_entry){.start_ns = start_ns,
                                             .end_ns = monotonic_ns(),
                                             .detail = detail,
                                             .type = CPU_ENTRY_CALL,
                                             .kind = (uint16_t)kind});
}

/* Entries are numbered from 0. This is the number of the next. */
uint64_t cpu_log_position(const struct cpu_log *log);

enum cpu_read {
    CPU_READ_DONE,
    CPU_READ_PENDING, /* a thread is still writing it */
    CPU_READ_LOST,    /* a later one has replaced it */
};

/* `position` is less than cpu_log_position(). */
enum cpu_read cpu_log_read(const struct cpu_log *log, uint64_t position, struct cpu_entry *entry);
