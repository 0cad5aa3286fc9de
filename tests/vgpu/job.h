/* SPDX-License-Identifier: MIT */
/* Queued jobs and their fences. Each ring has a thread, which runs its jobs some time after their
 * submission. Everything here needs the kernel's lock. */
#pragma once

#include "memory.h"

#define MAX_IBS 192

/* Ring 0 is graphics, and the others compute. */
#define RING_COUNT 5

/* A value: the serials of the jobs that must end for it to signal. All zero means signalled. */
struct fence {
    unsigned count;
    uint64_t serials[15];
};

struct ib {
    uint64_t address;
    uint32_t dwords;
};

struct job {
    uint64_t serial;
    uint32_t context;
    unsigned ring;
    uint64_t sequence; /* Within its context and ring. */
    struct ib ibs[MAX_IBS];
    unsigned ib_count;
    struct view view;   /* The job owns the buffer list. */
    struct fence waits; /* Holds back its start. */
    struct fence gang;  /* Holds back its end. */
    struct drm_amdgpu_cs_chunk_fence user_fence;
    bool hangs;
    uint64_t due_ns;
    struct job *prev, *next;
};

/* Takes the job, and gives its fence. */
struct fence job_queue(struct job *job);

struct fence job_find_fence(uint32_t context, unsigned ring, uint64_t sequence);
uint64_t job_last_serial(void);
uint64_t job_oldest_serial(void);

/* Waits a while for the queued jobs. */
void job_drain(void);

bool fence_is_signalled(const struct fence *fence);
void fence_merge(struct fence *into, const struct fence *other);
