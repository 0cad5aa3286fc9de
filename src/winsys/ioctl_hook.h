/* SPDX-License-Identifier: MIT */
/* Puts a function between the kernel and RADV, whose ioctls come from libdrm or, since Mesa 25,
 * from its own library. */
#pragma once

typedef int ioctl_function(int fd, unsigned long request, ...);

/* Behaves as ioctl(), and reaches the kernel through `next`. Its own ioctls do not come back. */
typedef int ioctl_observer(ioctl_function *next, int fd, unsigned long request, void *argument);

/* Call it again, with the same observer, whenever the driver may have been loaded anew. The hook
 * stays for good, so this code must never be unloaded. */
void ioctl_hook_install(ioctl_observer *observer);
