/* SPDX-License-Identifier: MIT */
/* Where the layer's manifests are, and where the Vulkan loader looks for them. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "util/message.h"

#define IMPLICIT_FOLDER "vulkan/implicit_layer.d"
#define EXPLICIT_FOLDER "vulkan/explicit_layer.d"
#define DEFAULT_DATA_DIRS "/usr/local/share:/usr/share"
#define DEFAULT_CONFIG_DIRS "/etc/xdg"

struct manifests {
    char own[PATH_MAX];   /* the share/ folder beside this command; empty if it has no manifest */
    char other[PATH_MAX]; /* a folder with another copy, which the loader searches; or empty */
    bool own_is_searched; /* the loader finds `own` without the wrapper */
};

void manifests_find(struct manifests *manifests);

/* The manifest of this architecture in `kind`, one of the two folders above, below `share`. */
void manifest_path(char path[PATH_MAX], const char *share, const char *kind);
