/* SPDX-License-Identifier: MIT */
/* Device extensions that the layer enables for itself. The program must not see them. */
#pragma once

#include "vulkan.h"

#define MAX_ADDED_EXTENSIONS 8

/* Zero-initialise it. The names are static. */
struct added_extensions {
    const char *names[MAX_ADDED_EXTENSIONS];
    uint32_t count;
};

/* Whether one of them brings the command, such as "vkResetQueryPoolEXT". */
bool added_extensions_bring(const struct added_extensions *added, const char *command);
