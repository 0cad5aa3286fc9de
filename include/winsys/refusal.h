/* SPDX-License-Identifier: MIT */
/* Why a GPU cannot be used or traced, as facts. tracer/explain.h puts them into words. */
#pragma once

#include <stdint.h>

enum winsys_reason {
    WINSYS_OUT_OF_MEMORY,
    WINSYS_CANNOT_OPEN, /* `name` is the node. */
    WINSYS_NOT_DRM,
    WINSYS_NOT_AMDGPU, /* `name` is the kernel driver. */
    WINSYS_OLD_KERNEL, /* `numbers` is amdgpu's version. */
    WINSYS_LIBDRM_FAILED,

    WINSYS_NO_CHIP_INFO,
    WINSYS_OLD_CHIP,
    WINSYS_UNKNOWN_CHIP, /* `numbers` are the family and the revision. */
    WINSYS_ODD_ENGINES,  /* The chip `name` has `numbers` engines and arrays. */
    WINSYS_ISOLATION,

    WINSYS_USER_QUEUES,
    WINSYS_DRIVER_NOT_SEEN,
    WINSYS_PRIVATE_LIBDRM,

    WINSYS_PSTATE_REFUSED, /* `name` is the level, */
    WINSYS_PSTATE_IGNORED, /* as here. */
    WINSYS_OTHER_PROCESS_TRACES,
    WINSYS_OTHER_DEVICE_TRACES,
    WINSYS_NO_VMID,

    WINSYS_NO_VRAM, /* `numbers` begins with the KiB asked for, */
    WINSYS_NO_GTT,  /* as here. */
};

struct winsys_refusal {
    enum winsys_reason reason;
    int code; /* -errno, which the call also returns */
    uint32_t numbers[2];
    char name[64];
};
