/* SPDX-License-Identifier: MIT */
/* A cache of the command buffers that are being recorded without probes, so that a draw's hook is a
 * comparison and a jump. A buffer whose slot is taken stays out, and its hooks take the longer way.
 *
 * A slot's handle is claimed atomically. The rest is used only by whoever records that command
 * buffer, which the program synchronises. */
#pragma once

#include <stdatomic.h>

#include "core/dispatch.h"

#define UNPROBED_SLOT_BITS 10

struct unprobed {
    _Alignas(32) _Atomic(VkCommandBuffer) handle; /* null if the slot is free */
    const struct device_dispatch *vk;
    struct command_buffer *buffer;
};

extern struct unprobed unprobed_slots[1 << UNPROBED_SLOT_BITS]
    __attribute__((visibility("hidden")));

/* Fibonacci hashing. */
static inline struct unprobed *unprobed_slot(VkCommandBuffer handle)
{
    return &unprobed_slots[(uint32_t)(uintptr_t)handle * UINT32_C(0x9e3779b1) >>
                           (32 - UNPROBED_SLOT_BITS)];
}

static inline bool unprobed_holds(const struct unprobed *slot, VkCommandBuffer handle)
{
    return atomic_load_explicit(&slot->handle, memory_order_relaxed) == handle;
}

static inline void unprobed_add(VkCommandBuffer handle, const struct device_dispatch *vk,
                                struct command_buffer *buffer)
{
    struct unprobed *slot = unprobed_slot(handle);
    VkCommandBuffer none = VK_NULL_HANDLE;
    if (atomic_compare_exchange_strong(&slot->handle, &none, handle)) {
        slot->vk = vk;
        slot->buffer = buffer;
    }
}

static inline void unprobed_remove(VkCommandBuffer handle)
{
    struct unprobed *slot = unprobed_slot(handle);
    if (unprobed_holds(slot, handle))
        atomic_store_explicit(&slot->handle, VK_NULL_HANDLE, memory_order_release);
}
