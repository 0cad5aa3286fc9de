/* SPDX-License-Identifier: MIT */
/* Starts the guardian's process so that the program cannot notice it: it gets no SIGCHLD, wait()
 * finds no child, and no fork handler runs. */
#pragma once

#include "util/message.h"

/* The descriptors stay the caller's. Returns 0, or -errno and the reason as a clause. */
int launch_guardian(int record_fd, int socket_fd, struct error *error);
