/* SPDX-License-Identifier: MIT */
/* A file that the user named for a result. "-" is stdout. An int is 0 or -errno. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "util/message.h"

struct destination {
    const char *path;
    const char *input; /* the file being read, which is never replaced */
    bool force;        /* any other may be */
};

/* Whether the two paths lead to one file, which need not exist yet. */
bool destinations_coincide(const char *a, const char *b);

/* Fails as destination_write() would for a file that is in the way, and writes nothing. */
int destination_check(const struct destination *destination, struct error *error);

/* Calls `write` with the open file, and removes that unless all of it was written. */
int destination_write(const struct destination *destination,
                      int (*write)(FILE *file, const void *context, struct error *error),
                      const void *context, struct error *error);

#define FORCE_OPTION                                                                               \
    {                                                                                              \
        "force", NULL, "Replace files that exist. The capture itself is never replaced."           \
    }
