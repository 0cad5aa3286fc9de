/* SPDX-License-Identifier: MIT */
/* Changes a structure in the program's pNext chain, which is constant, by copying the chain as far
 * as that structure. */
#pragma once

#include <stddef.h>

#include "vulkan.h"

/* In bytes; 0 for a structure that this build does not know. */
size_t structure_size(VkStructureType type);

/* Holds the copies. Set `head` and zero the rest. `head` may later be moved to another chain. */
struct chain_edit {
    const void **head; /* the pNext of the caller's own copy of the create info */
    struct chain_copy *copies;
};

/* A writable copy of the structure of that type, now in the chain. NULL if there is none, or if it
 * could not be copied. */
void *chain_edit_find(struct chain_edit *edit, VkStructureType type);
/* Takes the structure of that type out, unless what comes before it could not be copied. */
void chain_edit_remove(struct chain_edit *edit, VkStructureType type);
/* Puts a zeroed structure of that type first. NULL when out of memory. */
void *chain_edit_add(struct chain_edit *edit, VkStructureType type);

/* Frees the copies, once the call that takes the chain has returned. */
void chain_edit_finish(struct chain_edit *edit);
