/* SPDX-License-Identifier: MIT */
/* The kernel's side: one lock guards its buffers, contexts, sync objects and queued jobs.
 * Functions named *_ioctl run under it, and return 0 or -errno. */
#pragma once

#include "base.h"

typedef int ioctl_function(int fd, unsigned long request, ...);

/* Serves a DRM or sync-file ioctl. `shim` answers those that only describe the chip. */
int kernel_serve(ioctl_function *shim, int fd, unsigned long request, void *argument);

void kernel_enter_ring_thread(void);
void kernel_lock(void);
void kernel_unlock(void);

/* Sleeps, without the lock, until kernel_wake(). False once CLOCK_MONOTONIC passes the deadline. */
bool kernel_sleep(uint64_t deadline_ns);
void kernel_wake(void);

/* Restarts the timer after which an idle GPU is suspended. */
void kernel_note_use(void);
