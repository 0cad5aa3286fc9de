/* SPDX-License-Identifier: MIT */
/* The context file: JSON Lines beside a capture, with what its .rgp or .csv has no room for.
 * docs/context-file.md lists the records. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#define CONTEXT_EXTENSION ".jsonl"
#define CONTEXT_FORMAT "sqtt-capture context"
/* Raised only when a field changes its meaning: readers skip records and fields that are new. */
#define CONTEXT_VERSION 1

/* The path of a capture's context file. False if that is too long. */
bool context_path_of(const char *capture_path, char path[PATH_MAX]);

/* Removes a capture and its context file. */
void context_remove_capture(const char *capture_path);
