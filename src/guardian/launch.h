/* SPDX-License-Identifier: MIT */
/* Starts the guardian's process so that the program cannot notice it: it gets no SIGCHLD, wait()
 * finds no child, and no fork handler runs. */
#pragma once

#include "util/message.h"

/* Both return 0, or -errno and the reason as a clause. */

/* Whether this program can have a guardian. Ask before any system call that is made for one: a
 * seccomp filter may kill the program for those too. */
int launch_check(struct error *error);

/* The descriptors stay the caller's. */
int launch_guardian(int record_fd, int socket_fd, struct error *error);
