/* SPDX-License-Identifier: MIT */
/* The command's end of the control channel: finds processes that listen, and asks for a capture. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/array.h"
#include "util/message.h"

struct remote {
    pid_t pid;
    char program[NAME_MAX + 1];
    char socket_name[64];
};

typedef ARRAY_OF(struct remote) remote_list;

/* Replaces the list's contents with this user's listening processes, without contacting any. With
 * a `root` other than 0: that process if it listens, else those below it, in any network
 * namespace. With 0: all in the caller's. Returns 0 or -errno. */
int remote_find(pid_t root, remote_list *found, struct error *error);

/* Asks for `count` frames or submissions (0: as the process's settings say) and waits for the
 * file, for ever if `timeout_ns` is 0. Returns 0 with its path, or -errno.
 * The calling thread moves into the process's network namespace, if that is another. */
int remote_capture(const struct remote *remote, uint64_t count, uint64_t timeout_ns,
                   char path[PATH_MAX], struct error *error);
