/* SPDX-License-Identifier: MIT */
/* Repoints what a loaded library imports, by writing to its global offset table. */
#pragma once

#include <stdbool.h>

typedef void import_function(void);

struct import_patch {
    bool (*wants_library)(const char *file_name);
    bool (*wants_symbol)(const char *name);
    /* Gives the slot's new value, or NULL to leave it. `bound` is its value now, or NULL if the
     * dynamic linker has yet to resolve it. */
    import_function *(*replace)(import_function *bound);
};

/* The caller keeps other threads from patching at the same time. */
void imports_patch(const struct import_patch *patch);
