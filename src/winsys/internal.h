/* SPDX-License-Identifier: MIT */
/* What the files of src/winsys share. */
#pragma once

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <pthread.h>
#include <xf86drm.h>

#include "winsys/device.h"
#include "winsys/job.h"

/* One for each GPU of the process. */
struct winsys_device {
    amdgpu_device_handle handle;
    int fd; /* libdrm's */

    /* Under the lock of the list of devices. */
    unsigned references;
    struct winsys_device *next;

    pthread_mutex_t lock;
    uint32_t job_context, pstate_context; /* 0 until needed */
    unsigned pstate_holds, tracer_holds;
    const void *tracer;
};

/* One operation on a kernel context. Returns -errno, or the answer: a context's id or a pstate. */
int context_call(const struct winsys_device *device, uint32_t operation, uint32_t context,
                 uint32_t flags);

/* The first `size` bytes of a buffer, since the kernel maps only from the start; or NULL. */
void *buffer_map(int fd, uint32_t handle, uint64_t size, int protection);

/* The arguments of a CS ioctl, built from IBs, fences to wait for, and other chunks. */
struct cs_request {
    union drm_amdgpu_cs arguments;
    void *memory;
};

/* Takes all but IBs from `original`, which must outlive the request. False when out of memory. */
bool cs_request_init(struct cs_request *request, const struct drm_amdgpu_cs_in *original,
                     const struct winsys_ib *ibs, size_t ib_count, const struct winsys_fence *waits,
                     size_t wait_count);
void cs_request_finish(struct cs_request *request);

/* Gives the number of IBs, which may exceed `capacity`. */
size_t cs_request_read_ibs(const struct drm_amdgpu_cs_in *in, struct winsys_ib *ibs,
                           size_t capacity);
