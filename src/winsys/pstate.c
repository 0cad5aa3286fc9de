/* SPDX-License-Identifier: MIT */
#include "winsys/pstate.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

#include "internal.h"

const char *winsys_pstate_name(enum winsys_pstate pstate)
{
    static const char *const names[] = {"none", "standard", "min_sclk", "min_mclk", "peak"};
    return (size_t)pstate < ARRAY_LENGTH(names) ? names[pstate] : "unknown";
}

/* Returns the level in force, or -errno. */
static int enter_pstate(struct winsys_device *device, enum winsys_pstate wanted)
{
    if (!device->pstate_context) {
        int context = context_call(device, AMDGPU_CTX_OP_ALLOC_CTX, 0, 0);
        if (context < 0)
            return context;
        device->pstate_context = (uint32_t)context;
    }

    /* The kernel refuses a second owner even the level that is in force. */
    int level = context_call(device, AMDGPU_CTX_OP_GET_STABLE_PSTATE, device->pstate_context, 0);
    if (level != WINSYS_PSTATE_NONE)
        return level;

    /* Without power management it reports success and does nothing, so ask again. */
    int result =
        context_call(device, AMDGPU_CTX_OP_SET_STABLE_PSTATE, device->pstate_context, wanted);
    level = context_call(device, AMDGPU_CTX_OP_GET_STABLE_PSTATE, device->pstate_context, 0);
    return level == WINSYS_PSTATE_NONE && result < 0 ? result : level;
}

/* Freeing the context restores the clocks, and ends the ownership that even a failed call takes. */
static void leave_pstate_if_unused(struct winsys_device *device)
{
    if (device->pstate_holds == 0 && device->pstate_context) {
        context_call(device, AMDGPU_CTX_OP_FREE_CTX, device->pstate_context, 0);
        device->pstate_context = 0;
    }
}

int winsys_pstate_acquire(struct winsys_device *device, enum winsys_pstate wanted,
                          enum winsys_pstate *held, struct error *error)
{
    pthread_mutex_lock(&device->lock);
    int level = enter_pstate(device, wanted);
    if (level > 0)
        device->pstate_holds++;
    leave_pstate_if_unused(device);
    pthread_mutex_unlock(&device->lock);

    if (level > 0) {
        *held = (enum winsys_pstate)level;
        return 0;
    }
    const char *name = winsys_pstate_name(wanted);
    const char *cause = level == 0        ? "the kernel accepted the request but changed nothing"
                        : level == -EBUSY ? "another program controls them"
                                          : strerror(-level);
    return error_set(error, level ? level : -ENOTSUP,
                     "cannot hold the GPU's clocks at the %s level (%s); as root, write profile_%s "
                     "to /sys/class/drm/card*/device/power_dpm_force_performance_level",
                     name, cause, name);
}

void winsys_pstate_release(struct winsys_device *device)
{
    pthread_mutex_lock(&device->lock);
    device->pstate_holds--;
    leave_pstate_if_unused(device);
    pthread_mutex_unlock(&device->lock);
}

static int take_tracer(const struct winsys_device *device, struct error *error)
{
    /* The kernel lets two processes trace at once, and the second to stop would poll for ever. A
     * lock on the device node reaches across users and containers, and dies with its holder. */
    if (flock(device->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, -EALREADY,
                         "another process is being traced, and a GPU runs one trace at a time; "
                         "choose one with --process, or capture them at different moments");

    int result = amdgpu_vm_reserve_vmid(device->handle, 0);
    if (result == 0)
        return 0;
    flock(device->fd, LOCK_UN);
    return error_set(error, result,
                     "the kernel reserves no VMID for the trace (%s); close any other GPU profiler "
                     "or debugger",
                     strerror(-result));
}

/* For the kernel a reservation is a flag, not a count. */
int winsys_tracer_acquire(struct winsys_device *device, const void *owner, struct error *error)
{
    int result = 0;
    pthread_mutex_lock(&device->lock);
    if (device->tracer_holds == 0) {
        result = take_tracer(device, error);
    } else if (device->tracer != owner) {
        result = error_set(error, -EALREADY,
                           "another device of this program is being traced, and a GPU runs one "
                           "trace at a time; capture them at different moments");
    }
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
        amdgpu_vm_unreserve_vmid(device->handle, 0);
        flock(device->fd, LOCK_UN);
    }
    pthread_mutex_unlock(&device->lock);
}
