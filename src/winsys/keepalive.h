/* SPDX-License-Identifier: MIT */
/* A GPU without a display powers down after five idle seconds, and forgets a running trace. An open
 * file, the pstate and the VMID do not prevent that, but every ioctl restarts the timer
 * (amdgpu_drm_ioctl). So a thread makes one each second. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>

#include "util/descriptor.h"

/* Zero-initialised, it is stopped. */
struct keepalive {
    struct descriptor file;
    atomic_bool is_running;
    pthread_t thread;
    sem_t stop;
    _Atomic uint32_t last_call_ms; /* CLOCK_BOOTTIME, which counts a system suspend */
    atomic_bool has_lapsed;
};

/* False if no thread can be started. */
bool keepalive_start(struct keepalive *keepalive, struct descriptor file);
void keepalive_stop(struct keepalive *keepalive);

/* Whether the calls have ever paused for too long, as in a debugger. Any thread. */
bool keepalive_has_lapsed(struct keepalive *keepalive);
