/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint32_t bits(uint32_t value, unsigned first, unsigned count)
{
    return (value >> first) & ((1u << count) - 1);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* A pointer as ioctls pass it. */
static inline void *user_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

/* A test rig has no way to go on without memory. */
static inline void *checked(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static inline void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

static inline uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}
