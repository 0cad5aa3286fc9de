/* SPDX-License-Identifier: MIT */
/* The watch on the driver's ioctls. It keeps the map of the driver's command and shader buffers,
 * and shows a listener each job of one VkDevice before the kernel has it. */
#pragma once

#include "winsys/job.h"
#include "winsys/mapping.h"

struct winsys_watch;

/* A job of the driver's, on its way to the kernel. */
struct winsys_job {
    const struct winsys_ib *ibs; /* In a gang they name several rings; the last one leads. */
    size_t ib_count;
    const void *request;
};

/* What to send instead of a job's own IBs. All else in the request stays as the driver wrote it. */
struct winsys_job_edit {
    const struct winsys_ib *ibs;
    size_t ib_count;
    const struct winsys_fence *waits; /* Further jobs to run first. */
    size_t wait_count;
};

/* Gives the job to the kernel, as it is if `edit` is NULL. After a failure it may be sent again. */
int winsys_job_send(const struct winsys_job *job, const struct winsys_job_edit *edit,
                    struct winsys_fence *fence);

/* Runs on the thread that submits, which may be the driver's, and on several at once. It sends the
 * job and returns the result of that. */
typedef int winsys_listener(void *user, const struct winsys_job *job);

/* Call these two around the driver's vkCreateDevice, on that thread: the contexts made in between
 * are the device's. Attaching gives the device that the driver opened, which the watch owns. */
int winsys_watch_create(struct winsys_watch **watch, struct winsys_refusal *refusal);
int winsys_watch_attach(struct winsys_watch *watch, struct winsys_device **device,
                        struct winsys_refusal *refusal);

/* Call it before the device's first job, and with NULL when no job is on its way any more. */
void winsys_watch_listen(struct winsys_watch *watch, winsys_listener *listener, void *user);

/* Between these two, which nest, a thread holds back Ctrl-C and its like while it is in the watch
 * or a listener. A handler that calls exit() then finds none of their locks taken by its own
 * thread. */
void winsys_watch_hold_signals(void);
void winsys_watch_release_signals(void);

/* It must have no listener. */
void winsys_watch_destroy(struct winsys_watch *watch);

/* Call these two around a vkAllocateMemory of ours. Every job may then use the memory, even if the
 * driver does not list it, and the second gives its GPU address. It lies in VRAM whatever its type,
 * so that a write which the GPU confirms does not wait for the bus. */
void winsys_watch_begin_allocation(void);
uint64_t winsys_watch_end_allocation(void);

/* Only the driver's read-only buffers and those in its 32-bit window are known, which covers IBs
 * and shaders. Addresses may be sign-extended or not. */
bool winsys_watch_find(struct winsys_watch *watch, uint64_t address,
                       struct winsys_mapping *mapping);

/* Copies up to `size` bytes, stopping at the mapping's end, with streaming loads: the memory may be
 * uncached. Returns their number, 0 for an unknown address or memory that the CPU cannot reach. */
size_t winsys_watch_read(struct winsys_watch *watch, uint64_t address, void *to, size_t size);

/* Gives back the CPU mappings that reading has made. */
void winsys_watch_trim(struct winsys_watch *watch);
