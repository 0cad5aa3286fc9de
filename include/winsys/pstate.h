/* SPDX-License-Identifier: MIT */
/* What a capture holds of the whole GPU. The kernel takes it back when the last descriptor of the
 * open file is closed. */
#pragma once

#include "util/pstate.h"
#include "winsys/device.h"

/* A performance level, such as "manual", that the user had chosen in sysfs. The kernel forgets it
 * under a pstate, and only root may write it back. */
struct winsys_user_level {
    char name[32]; /* empty for "auto" */
    char path[96];
    bool is_restored;
};

/* Puts the GPU at `wanted` and verifies it, unless another owner already holds a profiling level.
 * `held` receives the level in force. Calls nest, across all devices of one GPU. */
int winsys_pstate_acquire(struct winsys_device *device, enum pstate wanted, enum pstate *held,
                          struct winsys_refusal *refusal);
/* The last release gives the user's level, which it has tried to restore; the others give none. */
struct winsys_user_level winsys_pstate_release(struct winsys_device *device);

/* Takes the GPU's one trace unit for `owner`, keeps this process on one VMID, through which a trace
 * writes, and keeps the GPU awake. One owner's calls nest; another owner or process gets -EALREADY.
 * Release it only when the trace's stop has run. */
int winsys_tracer_acquire(struct winsys_device *device, const void *owner,
                          struct winsys_refusal *refusal);
void winsys_tracer_release(struct winsys_device *device);

/* Whether the process or the system has been stopped for long enough for the GPU to power down,
 * which switches a trace off. Call it while the tracer is held. */
bool winsys_tracer_may_have_slept(struct winsys_device *device);

/* What another process needs in order to give the pstate and the tracer back. */
struct winsys_held_state {
    uint32_t pstate_context;
    struct winsys_user_level user_level;
};
struct winsys_held_state winsys_device_holds(struct winsys_device *device);

/* The device of a dead process, from a duplicate of its descriptor. It holds the pstate and the
 * tracer once. It can run jobs and read buffers, but create none, and it lasts until the process
 * ends. NULL when out of memory. */
struct winsys_device *winsys_device_adopt(int fd, const struct winsys_held_state *holds);
