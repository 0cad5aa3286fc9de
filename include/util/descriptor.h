/* SPDX-License-Identifier: MIT */
/* File descriptors inside a program that knows nothing of them. It may close them all and get the
 * same numbers for its own files, or run with 0, 1 or 2 closed. So each of ours is moved away from
 * the numbers that are handed out next, and is checked against its inode before every use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Ours start here, well above a small program's. A number below 64 does not make the kernel grow
 * the process's table, which stalls a program with several threads for milliseconds. */
#define DESCRIPTOR_FIRST 40

/* A plain value, which any thread may copy and use. Zero-initialised, it is closed. An eventfd or
 * a timerfd does not belong in one, since those all share an inode. */
struct descriptor {
    bool is_open;
    int number;
    dev_t device;
    ino_t inode;
    const char *path; /* not owned; NULL, or where to find the file again for writing */
};

/* Those that return int give 0 or -errno, unless they say otherwise. */

/* Takes over what a call such as socket() has just returned, with its errno if that is -1. */
int descriptor_adopt(struct descriptor *descriptor, int fd);
/* Adds O_CLOEXEC. `path` must live as long as the descriptor, and follow the file's renaming. */
int descriptor_open(struct descriptor *descriptor, const char *path, int flags);
/* Describes one that stays where it is, such as a library's. Closed if `fd` is not open. */
struct descriptor descriptor_of(int fd);

/* The number to use right now, or -1 if it is closed or no longer names the same file. */
int descriptor_fd(struct descriptor descriptor);

/* As write_all() and ftruncate(). If the program has closed the descriptor, they go on at the end
 * of the same file through its path, or give -EBADF. */
int descriptor_write(struct descriptor descriptor, const void *data, size_t size);
/* The same at an offset, which the file's position then follows. */
int descriptor_write_at(struct descriptor descriptor, off_t offset, const void *data, size_t size);
int descriptor_truncate(struct descriptor descriptor, off_t size);

/* Leaves the number alone unless it is still ours. */
int descriptor_close(struct descriptor *descriptor);

/* Around a library call that opens a descriptor and keeps it: fills the free numbers below
 * DESCRIPTOR_FIRST with placeholders that can be neither read nor written. */
struct low_descriptors {
    struct descriptor held[DESCRIPTOR_FIRST];
};

void descriptors_hold_low(struct low_descriptors *low);
void descriptors_release_low(struct low_descriptors *low);
