/* SPDX-License-Identifier: MIT */
/* Where one of the driver's buffers lies in the GPU's address space. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sqtt/pm4.h"

struct winsys_mapping {
    uint64_t address, size; /* The address has 48 bits. */
    uint64_t offset;        /* In the buffer. */
    uint32_t handle;
    bool gpu_writable;
};

/* `address` may be sign-extended. */
static inline bool winsys_mapping_holds(const struct winsys_mapping *mapping, uint64_t address)
{
    return (address & PM4_ADDRESS_MASK) - mapping->address < mapping->size;
}

/* As winsys_watch_read(), for a process that has no watch, only a duplicate of the driver's
 * descriptor. The mapping holds `address`. */
size_t winsys_mapping_read(const struct winsys_mapping *mapping, int fd, uint64_t address, void *to,
                           size_t size);
