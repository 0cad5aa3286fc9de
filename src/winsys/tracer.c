/* SPDX-License-Identifier: MIT */
/* The right to use the GPU's one trace unit, and the reserved VMID that a trace writes through. */
#include <errno.h>
#include <sys/file.h>

#include "internal.h"

/* For the kernel a reservation is a flag, not a count. */
static int vmid_call(const struct winsys_device *device, uint32_t operation)
{
    union drm_amdgpu_vm arguments = {.in.op = operation};
    return drmCommandWriteRead(device_fd(device), DRM_AMDGPU_VM, &arguments, sizeof(arguments));
}

static void give_back_tracer(const struct winsys_device *device)
{
    vmid_call(device, AMDGPU_VM_OP_UNRESERVE_VMID);
    flock(device_fd(device), LOCK_UN);
}

static int take_tracer(struct winsys_device *device, struct winsys_refusal *refusal)
{
    /* The kernel lets two processes trace at once, and the second to stop would poll for ever. A
     * lock on the device node reaches across users and containers, and ends with the open file. */
    if (flock(device_fd(device), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return refuse(refusal, WINSYS_OTHER_PROCESS_TRACES, -EALREADY, NULL);

    int result = vmid_call(device, AMDGPU_VM_OP_RESERVE_VMID);
    if (result)
        refuse(refusal, WINSYS_NO_VMID, result, NULL);
    else if (!keepalive_start(&device->keepalive, device->file))
        result = refuse(refusal, WINSYS_OUT_OF_MEMORY, -ENOMEM, NULL);
    if (result)
        give_back_tracer(device);
    return result;
}

int winsys_tracer_acquire(struct winsys_device *device, const void *owner,
                          struct winsys_refusal *refusal)
{
    int result = 0;
    pthread_mutex_lock(&device->lock);
    if (device->tracer_holds == 0)
        result = take_tracer(device, refusal);
    else if (device->tracer != owner)
        result = refuse(refusal, WINSYS_OTHER_DEVICE_TRACES, -EALREADY, NULL);
    if (result == 0) {
        device->tracer = owner;
        device->tracer_holds++;
    }
    pthread_mutex_unlock(&device->lock);
    return result;
}

void winsys_tracer_release(struct winsys_device *device)
{
    pthread_mutex_lock(&device->lock);
    if (--device->tracer_holds == 0) {
        keepalive_stop(&device->keepalive);
        give_back_tracer(device);
    }
    pthread_mutex_unlock(&device->lock);
}

bool winsys_tracer_may_have_slept(struct winsys_device *device)
{
    return keepalive_has_lapsed(&device->keepalive);
}
