/* SPDX-License-Identifier: MIT */
/* What a capture holds of the whole GPU. The kernel takes it back if the process dies. */
#pragma once

#include "winsys/device.h"

/* Numbered as the kernel's AMDGPU_CTX_STABLE_PSTATE_*. */
enum winsys_pstate {
    WINSYS_PSTATE_NONE,
    WINSYS_PSTATE_STANDARD,
    WINSYS_PSTATE_MIN_SCLK,
    WINSYS_PSTATE_MIN_MCLK,
    WINSYS_PSTATE_PEAK,
};

/* "peak" */
const char *winsys_pstate_name(enum winsys_pstate pstate);

/* Puts the GPU at `wanted` and verifies it, unless another owner already holds a profiling level.
 * `held` receives the level in force. Calls nest, across all devices of one GPU. */
int winsys_pstate_acquire(struct winsys_device *device, enum winsys_pstate wanted,
                          enum winsys_pstate *held, struct error *error);
void winsys_pstate_release(struct winsys_device *device);

/* Takes the GPU's one trace unit for `owner`, and keeps this process on one VMID, through which a
 * trace writes. One owner's calls nest; another owner or process gets -EALREADY. Release it only
 * when the trace's stop has run. */
int winsys_tracer_acquire(struct winsys_device *device, const void *owner, struct error *error);
void winsys_tracer_release(struct winsys_device *device);
