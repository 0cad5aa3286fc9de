/* SPDX-License-Identifier: MIT */
/* Sync objects and sync files, after drm_syncobj.c. Everything here needs the kernel's lock. */
#pragma once

#include "job.h"

#include <linux/sync_file.h>

/* -ENOTTY if `number` is not a sync object's ioctl. */
int syncobj_ioctl(unsigned number, void *argument);

int sync_file_merge_ioctl(int fd, struct sync_merge_data *request);

bool syncobj_exists(uint32_t handle);

/* Point 0 is the binary payload. With DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT this may sleep. */
int syncobj_find_fence(uint32_t handle, uint64_t point, uint32_t flags, struct fence *fence);
int syncobj_set_fence(uint32_t handle, uint64_t value, const struct fence *fence);
