/* SPDX-License-Identifier: MIT */
/* Device extensions that the layer enables for itself. The program must not see them. */
#pragma once

#include "vulkan.h"

#define MAX_ADDED_EXTENSIONS 8

/* Zero-initialise it. */
struct added_extensions {
    uint32_t commands; /* a bit for each row of the table that they bring */
};

void added_extensions_add(struct added_extensions *added, const char *extension);

/* Whether one of them brings the command, such as "vkResetQueryPoolEXT". */
bool added_extensions_bring(const struct added_extensions *added, const char *command);
