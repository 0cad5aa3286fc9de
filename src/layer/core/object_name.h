/* SPDX-License-Identifier: MIT */
/* A debug name, which the program may change while a worker thread reads it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* Longer names and labels are cut at a character's boundary. */
#define NAME_MAX_SIZE 1024

/* Zero-initialise it. */
struct object_name {
    _Atomic(char *) text;
};

/* NULL or "" removes the name and frees its memory. */
void object_name_set(struct object_name *name, const char *text);
/* False, and "", if it has none. */
bool object_name_get(const struct object_name *name, char text[NAME_MAX_SIZE]);

/* How many bytes of `text` are kept: fewer than NAME_MAX_SIZE. */
unsigned name_length(const char *text);
