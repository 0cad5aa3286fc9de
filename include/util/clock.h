/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec monotonic_deadline(uint64_t timeout_ns)
{
    uint64_t end = monotonic_ns() + timeout_ns;
    return (struct timespec){
        .tv_sec = (time_t)(end / NS_PER_SECOND),
        .tv_nsec = (long)(end % NS_PER_SECOND),
    };
}
