/* SPDX-License-Identifier: MIT */
/* The stable pstate (amdgpu_ctx.c), and the user's own level that it replaces. */
#include "winsys/pstate.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "internal.h"
#include "util/io.h"

#define LEVEL_ATTRIBUTE "power_dpm_force_performance_level"

static const int kernel_levels[] = {
    [PSTATE_PEAK] = AMDGPU_CTX_STABLE_PSTATE_PEAK,
    [PSTATE_STANDARD] = AMDGPU_CTX_STABLE_PSTATE_STANDARD,
    [PSTATE_MIN_SCLK] = AMDGPU_CTX_STABLE_PSTATE_MIN_SCLK,
    [PSTATE_MIN_MCLK] = AMDGPU_CTX_STABLE_PSTATE_MIN_MCLK,
};

static struct winsys_user_level read_user_level(const struct winsys_device *device)
{
    struct winsys_user_level level = {0};
    if (device_sysfs_path(device, LEVEL_ATTRIBUTE, level.path, sizeof(level.path)))
        read_text_file(level.path, level.name, sizeof(level.name));
    if (strcmp(level.name, "auto") == 0)
        level.name[0] = '\0';
    return level;
}

static void restore_user_level(struct winsys_user_level *level)
{
    struct descriptor file;
    if (level->name[0] && descriptor_open(&file, level->path, O_WRONLY | O_TRUNC) == 0) {
        level->is_restored = descriptor_write(file, level->name, strlen(level->name)) == 0;
        descriptor_close(&file);
    }
}

/* Returns the kernel's number for the level in force, or -errno. */
static int enter_pstate(struct winsys_device *device, enum pstate wanted)
{
    if (!device->pstate_context) {
        int context = context_call(device, AMDGPU_CTX_OP_ALLOC_CTX, 0, 0);
        if (context < 0)
            return context;
        device->pstate_context = (uint32_t)context;
    }

    /* The kernel refuses a second owner even the level that is in force. */
    int level = context_call(device, AMDGPU_CTX_OP_GET_STABLE_PSTATE, device->pstate_context, 0);
    if (level != AMDGPU_CTX_STABLE_PSTATE_NONE)
        return level;

    /* Without power management it reports success and does nothing, so ask again. */
    struct winsys_user_level user_level = read_user_level(device);
    int result = context_call(device, AMDGPU_CTX_OP_SET_STABLE_PSTATE, device->pstate_context,
                              (uint32_t)kernel_levels[wanted]);
    level = context_call(device, AMDGPU_CTX_OP_GET_STABLE_PSTATE, device->pstate_context, 0);
    if (level > 0)
        device->user_level = user_level;
    return level == AMDGPU_CTX_STABLE_PSTATE_NONE && result < 0 ? result : level;
}

/* Freeing the context selects the auto level, and ends the ownership that even a failed call
 * takes. */
static struct winsys_user_level leave_pstate_if_unused(struct winsys_device *device)
{
    if (device->pstate_holds > 0 || !device->pstate_context)
        return (struct winsys_user_level){0};
    context_call(device, AMDGPU_CTX_OP_FREE_CTX, device->pstate_context, 0);
    device->pstate_context = 0;

    struct winsys_user_level level = device->user_level;
    device->user_level = (struct winsys_user_level){0};
    restore_user_level(&level);
    return level;
}

int winsys_pstate_acquire(struct winsys_device *device, enum pstate wanted, enum pstate *held,
                          struct winsys_refusal *refusal)
{
    pthread_mutex_lock(&device->lock);
    int level = enter_pstate(device, wanted);
    if (level > 0)
        device->pstate_holds++;
    leave_pstate_if_unused(device);
    pthread_mutex_unlock(&device->lock);

    if (level < 0)
        return refuse(refusal, WINSYS_PSTATE_REFUSED, level, pstate_name(wanted));
    if (level == AMDGPU_CTX_STABLE_PSTATE_NONE)
        return refuse(refusal, WINSYS_PSTATE_IGNORED, -ENOTSUP, pstate_name(wanted));
    *held = wanted;
    for (size_t i = 0; i < ARRAY_LENGTH(kernel_levels); i++) {
        if (kernel_levels[i] == level)
            *held = (enum pstate)i;
    }
    return 0;
}

struct winsys_user_level winsys_pstate_release(struct winsys_device *device)
{
    pthread_mutex_lock(&device->lock);
    device->pstate_holds--;
    struct winsys_user_level level = leave_pstate_if_unused(device);
    pthread_mutex_unlock(&device->lock);
    return level;
}
