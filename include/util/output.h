/* SPDX-License-Identifier: MIT */
/* A file that gets its name only when it is published, without replacing another. Until then it has
 * none, so nothing stays if the process is killed. Where the file system cannot do that, it has a
 * visible name that ends in ".unfinished". */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "util/descriptor.h"
#include "util/message.h"

/* Zero-initialised, it is closed. It may not be moved while it is open. */
struct output {
    struct descriptor file;
    bool published, is_nameless;
    const char *extension; /* static: ".rgp" */
    char path[PATH_MAX];
};

/* All return 0 or -errno. */

/* Creates the folder and its parents if need be, and checks that it can be written to. */
int output_check_folder(const char *folder, struct error *error);
int output_open(struct output *output, const char *folder, const char *extension,
                struct error *error);
/* Renames a file and its companion to <stem><extension> or, if either name is taken, to
 * <stem>.2<extension> and so on. The companion appears first. Both stay open. */
int output_publish(struct output *output, struct output *companion, const char *stem,
                   struct error *error);
/* Reports a write that the file system put off. output_abandon() must still follow. */
int output_close(struct output *output, struct error *error);
/* Closes it if it is open, and removes it unless it is published. */
void output_abandon(struct output *output);
/* Describes a failed write, with its cure. Returns `code`. */
int output_write_failed(const struct output *output, int code, struct error *error);
