/* SPDX-License-Identifier: MIT */
/* Changes a structure in the program's pNext chain, which is constant, by copying the chain as far
 * as that structure. */
#pragma once

#include <stddef.h>

#include "vulkan.h"

/* In bytes; 0 for a structure that this build does not know. */
size_t structure_size(VkStructureType type);

/* Holds the copies. Set `head` and zero the rest. */
struct chain_edit {
    const void **head; /* the pNext of the caller's own copy of the create info */
    size_t used;
    uint64_t storage[256];
};

/* A writable copy of the structure of that type, now in the chain. NULL if there is none, or if a
 * structure of unknown size comes before it. */
void *chain_edit_find(struct chain_edit *edit, VkStructureType type);

/* Puts a zeroed structure of that type first. NULL if there is no room. */
void *chain_edit_add(struct chain_edit *edit, VkStructureType type);
