/* SPDX-License-Identifier: MIT */
/* What the files of src/winsys share. */
#pragma once

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <pthread.h>
#include <xf86drm.h>

#include "keepalive.h"
#include "util/descriptor.h"
#include "winsys/job.h"
#include "winsys/pstate.h"

/* One for each GPU of the process. */
struct winsys_device {
    amdgpu_device_handle handle; /* NULL if the file was adopted */
    struct descriptor file;      /* libdrm's */
    uint32_t drm_minor;

    /* Under the lock of the list of devices. */
    unsigned references;
    struct winsys_device *next;

    pthread_mutex_t lock;                 /* For all below. No lock is taken under it. */
    uint32_t job_context, pstate_context; /* 0 until needed */
    unsigned pstate_holds, tracer_holds;
    struct winsys_user_level user_level; /* What our pstate has replaced. */
    const void *tracer;
    struct keepalive keepalive; /* Runs while `tracer_holds`. */
};

/* -1 if the program has closed it, so that no call reaches a file of the program's. */
static inline int device_fd(const struct winsys_device *device)
{
    return descriptor_fd(device->file);
}

/* The path of one of the GPU's attributes in sysfs. False if the file is not a device node. */
bool device_sysfs_path(const struct winsys_device *device, const char *name, char *path,
                       size_t size);

/* Fills `refusal`, and returns `code`. `name` may be NULL. */
int refuse(struct winsys_refusal *refusal, enum winsys_reason reason, int code, const char *name);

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
