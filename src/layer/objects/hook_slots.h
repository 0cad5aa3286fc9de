/* SPDX-License-Identifier: MIT */
/* A cache of the command buffers that are being recorded without a twin, so that most of their
 * hooks are a comparison and a jump. A buffer whose slot is taken stays out, and its hooks take the
 * longer way.
 *
 * A slot's `handle` is claimed atomically. The rest is written only by whoever records that command
 * buffer, which the program synchronises. */
#pragma once

#include <stdatomic.h>

#include "core/dispatch.h"

#define HOOK_SLOT_BITS 10

struct hook_slot {
    _Alignas(32) _Atomic(VkCommandBuffer) unprobed_handle; /* `handle`, unless that is probed */
    _Atomic(VkCommandBuffer) handle;                       /* null if the slot is free */
    const struct device_dispatch *vk;
    struct command_buffer *buffer;
};

extern struct hook_slot hook_slots[1 << HOOK_SLOT_BITS] __attribute__((visibility("hidden")));

/* Fibonacci hashing. */
static inline struct hook_slot *hook_slot_of(VkCommandBuffer handle)
{
    return &hook_slots[(uint32_t)(uintptr_t)handle * UINT32_C(0x9e3779b1) >> (32 - HOOK_SLOT_BITS)];
}

static inline bool hook_slot_holds(const struct hook_slot *slot, VkCommandBuffer handle)
{
    return atomic_load_explicit(&slot->handle, memory_order_relaxed) == handle;
}

static inline bool hook_slot_holds_unprobed(const struct hook_slot *slot, VkCommandBuffer handle)
{
    return atomic_load_explicit(&slot->unprobed_handle, memory_order_relaxed) == handle;
}

static inline void hook_slot_claim(VkCommandBuffer handle, const struct device_dispatch *vk,
                                   struct command_buffer *buffer, bool is_probed)
{
    struct hook_slot *slot = hook_slot_of(handle);
    VkCommandBuffer none = VK_NULL_HANDLE;
    if (!atomic_compare_exchange_strong(&slot->handle, &none, handle))
        return;
    if (!is_probed)
        atomic_store_explicit(&slot->unprobed_handle, handle, memory_order_relaxed);
    slot->vk = vk;
    slot->buffer = buffer;
}

static inline void hook_slot_release(VkCommandBuffer handle)
{
    struct hook_slot *slot = hook_slot_of(handle);
    if (!hook_slot_holds(slot, handle))
        return;
    atomic_store_explicit(&slot->unprobed_handle, VK_NULL_HANDLE, memory_order_relaxed);
    atomic_store_explicit(&slot->handle, VK_NULL_HANDLE, memory_order_release);
}
