/* SPDX-License-Identifier: MIT */
/* What joins the parts of the thread-trace back end. */
#pragma once

#include <semaphore.h>

#include "capture/capture.h"
#include "core/backend.h"
#include "shader_collector.h"
#include "warm_memory.h"
#include "winsys/watch.h"

/* A device's `backend_data`. */
struct sqtt_device {
    struct device *device;
    struct chip chip;
    struct winsys_watch *watch;
    struct winsys_device *winsys; /* the watch's */
    struct anchors *anchors;
    struct sequencer *sequencer;
    struct sentinels *sentinels;
    struct shader_collectors collectors;
    struct warm_memory warm_memory;
    enum ray_arguments ray_arguments;
    sem_t free_slots;         /* for captures that hold trace buffers */
    bool size_limit_was_told; /* under the device's lock */
    atomic_bool exiting;      /* Vulkan may not be called any more. */
};

static inline struct sqtt_device *sqtt_device_of(const struct device *device)
{
    return device->backend_data;
}
