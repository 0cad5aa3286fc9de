/* SPDX-License-Identifier: MIT */
/* Jobs: what one CS ioctl gives the kernel. */
#pragma once

#include <stddef.h>

#include "sqtt/pm4.h"
#include "util/clock.h"
#include "winsys/buffer.h"

/* A context's queue of jobs for one kind of hardware. */
struct winsys_ring {
    uint32_t context, ip, instance, index;
};

/* The end of a job. One whose `sequence` is 0 stands for no job, and has signalled. */
struct winsys_fence {
    struct winsys_ring ring;
    uint64_t sequence;
};

/* As a `sequence`: whichever job the ring was given last. */
#define WINSYS_LAST_JOB UINT64_MAX

struct winsys_ib {
    uint64_t address;
    uint32_t dwords;
    struct winsys_ring ring;
    uint32_t flags; /* AMDGPU_IB_FLAG_* */
};

/* False for copy and video rings, whose packets are not PM4. */
bool winsys_ring_is_pm4(const struct winsys_ring *ring, enum pm4_ring *kind);

bool winsys_ring_equal(const struct winsys_ring *a, const struct winsys_ring *b);

/* Whether the IB holds PM4 that may be copied: not encrypted, nor for the constant engine. */
bool winsys_ib_is_plain(const struct winsys_ib *ib, enum pm4_ring *kind);

/* Longer than the kernel lets a job run. */
#define WINSYS_JOB_TIMEOUT_NS (70 * NS_PER_SECOND)

/* 0 once the job has run; -ETIME; or -ECANCELED if its ring was lost to a hang or a GPU reset. */
int winsys_fence_wait(const struct winsys_device *device, const struct winsys_fence *fence,
                      uint64_t timeout_ns);

/* One IB of ours, which runs on a context of our own. */
struct winsys_own_job {
    enum pm4_ring kind;
    uint64_t address;
    uint32_t dwords;
    const struct winsys_buffer *readback; /* The one of that kind that it uses, or NULL. */
    struct winsys_fence *waits;           /* Jobs to run first. Lost ones are zeroed. */
    size_t wait_count;
};

/* It also works after a GPU reset. */
int winsys_submit(struct winsys_device *device, const struct winsys_own_job *job,
                  struct winsys_fence *fence);
