/* SPDX-License-Identifier: MIT */
/* GPU buffers of our own. Every job of the process may use all but the last kind. */
#pragma once

#include "winsys/device.h"

enum winsys_memory {
    WINSYS_MEMORY_COMMANDS, /* System memory that the GPU only reads. Never read it back: slow. */
    WINSYS_MEMORY_CACHED,   /* System memory that the GPU writes and the CPU reads. */
    /* For what the GPU may go on writing after the process has died. No other process is likely to
     * map anything at their addresses. */
    WINSYS_MEMORY_TRACE_CACHED,
    WINSYS_MEMORY_TRACE_VRAM, /* Not mapped. */
    WINSYS_MEMORY_READBACK,   /* Cached too, but only for a job that names it. */
};

/* Page-aligned. All zero when there is none. */
struct winsys_buffer {
    uint64_t address, size;
    void *cpu;
    struct winsys_device *device;
    uint32_t handle;
    struct amdgpu_va *range;
};

int winsys_buffer_create(struct winsys_device *device, enum winsys_memory memory, uint64_t size,
                         struct winsys_buffer *buffer, struct winsys_refusal *refusal);

/* For one of the two kinds of trace memory. It also makes a page of cached system memory that the
 * GPU sees just before the buffer. Destroy the page first. */
int winsys_buffer_create_after_page(struct winsys_device *device, enum winsys_memory memory,
                                    uint64_t size, struct winsys_buffer *page,
                                    struct winsys_buffer *buffer, struct winsys_refusal *refusal);

/* Makes the copy of a dead process's structure usable on its adopted device. False if the buffer
 * was mapped there and cannot be here. */
bool winsys_buffer_adopt(struct winsys_buffer *buffer, struct winsys_device *device);

/* Reads with the CPU, which is slow for VRAM, but needs no job. */
bool winsys_buffer_read(const struct winsys_buffer *buffer, uint64_t offset, void *to, size_t size);

/* No running job may still use it. Zeroes `buffer`, and accepts a zeroed one. */
void winsys_buffer_destroy(struct winsys_buffer *buffer);
