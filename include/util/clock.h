/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* 0 if there is no such clock. */
static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec monotonic_deadline(uint64_t timeout_ns)
{
    uint64_t end = monotonic_ns() + timeout_ns;
    return (struct timespec){
        .tv_sec = (time_t)(end / NS_PER_SECOND),
        .tv_nsec = (long)(end % NS_PER_SECOND),
    };
}
