/* SPDX-License-Identifier: MIT */
/* The self-test's .tar.gz. After each call that succeeds it is whole and on the disk, so it
 * survives a step that hangs the machine. Its members have no owner and no date. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/message.h"

#define ARCHIVE_STEM "sqtt-capture-self-test"

/* Zero-initialised, it is closed, and the functions that add to it do nothing. */
struct archive {
    bool is_open;
    int fd;
    off_t report_offset; /* where the last gzip member begins, which holds the report */
    int failure;         /* the first write's -errno, or 0 */
    char path[PATH_MAX];
};

/* Takes a name that is free. Returns 0 or -errno. */
int archive_create(struct archive *archive, const char *folder, struct error *error);

/* Adds a file under `name`, if it exists. Set the report again afterwards. */
void archive_add_file(struct archive *archive, const char *name, const char *path);

/* Writes report.txt, redacted, in place of the last one. */
void archive_set_report(struct archive *archive, const char *report);

/* Returns 0, or -errno if any write failed. */
int archive_close(struct archive *archive, struct error *error);
