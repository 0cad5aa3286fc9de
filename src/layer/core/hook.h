/* SPDX-License-Identifier: MIT */
/* Each file that hooks Vulkan functions lists them for the loader's look-ups. */
#pragma once

#include "vulkan.h"

struct hook {
    const char *name; /* NULL ends a list */
    PFN_vkVoidFunction function;
};

/* clang-format off */
#define HOOK(name) {"vk" #name, (PFN_vkVoidFunction)hook_##name}
/* clang-format on */
