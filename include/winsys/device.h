/* SPDX-License-Identifier: MIT */
/* An amdgpu device. libdrm gives all its users in a process the same file and GPU address space,
 * so our buffers are visible to the driver's jobs. Functions return 0 or -errno, and any thread
 * may call them. */
#pragma once

#include "sqtt/chip.h"
#include "util/message.h"
#include "util/pstate.h"
#include "winsys/refusal.h"

struct winsys_device;

/* `fd` is any DRM file of the GPU and stays the caller's. Fails on another kernel driver, and on a
 * kernel too old to hold the clocks. */
int winsys_device_create(int fd, struct winsys_device **device, struct winsys_refusal *refusal);

/* The same for a node such as /dev/dri/renderD128. */
int winsys_device_open(const char *path, struct winsys_device **device,
                       struct winsys_refusal *refusal);

void winsys_device_destroy(struct winsys_device *device);

/* The open file, or -1 if the program has closed it. It stays the device's. */
int winsys_device_fd(const struct winsys_device *device);

/* The GPU's render node; empty if it has none. */
struct winsys_node {
    char path[64];
};
struct winsys_node winsys_device_node(const struct winsys_device *device);

/* Fills `chip`, or says why this GPU or the kernel's set-up cannot be traced. */
int winsys_device_identify(const struct winsys_device *device, struct chip *chip,
                           struct winsys_refusal *refusal);

/* The clocks at a level that is held; the chip's maxima where the kernel does not tell. */
struct winsys_clocks {
    uint32_t shader_mhz, memory_mhz;
};
struct winsys_clocks winsys_device_clocks(const struct winsys_device *device,
                                          const struct chip *chip, enum pstate pstate);

/* What is free of the memory that traces go to: VRAM on a discrete card, else system memory. A
 * larger buffer would push other buffers out. */
uint64_t winsys_device_free_bytes(const struct winsys_device *device, const struct chip *chip);

/* The GPU's timestamp counter, which ticks at the chip's timestamp_clock_khz. */
int winsys_device_timestamp(const struct winsys_device *device, uint64_t *ticks);

/* Bits 63:32 of the addresses in the 32-bit window, where the driver keeps its shaders. */
uint32_t winsys_device_shader_window(const struct winsys_device *device);
