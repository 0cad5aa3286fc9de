/* SPDX-License-Identifier: MIT */
/* The log: one JSON object a line, each with its "type". docs/testing.md lists them. */
#pragma once

#include "base.h"

void log_open(void);

/* `format` gives the object's other members, with ' standing for ". */
void log_record(const char *type, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Reports, here and on stderr, something that would hang or fault a GPU. Returns false. */
bool violation(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The caller frees the result. */
char *to_hex(const void *data, size_t size);
