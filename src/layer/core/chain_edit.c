/* SPDX-License-Identifier: MIT */
#include "chain_edit.h"

#include "registry/structure_list.h"
#include "util/macros.h"

size_t structure_size(VkStructureType type)
{
    static const struct {
        VkStructureType type;
        uint32_t size;
    } sizes[] = {
#define X(value, structure) {.type = (value), .size = sizeof(structure)},
        /* clang-format off */
        X(VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VkLayerDeviceCreateInfo)
        REGISTRY_STRUCTURES(X)
        NEWER_STRUCTURES(X)
    /* clang-format on */
#undef X
    };
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        if (sizes[i].type == type)
            return sizes[i].size;
    }
    return 0;
}

static VkBaseInStructure *allocate(struct chain_edit *edit, VkStructureType type)
{
    size_t words = (structure_size(type) + sizeof(*edit->storage) - 1) / sizeof(*edit->storage);
    if (words == 0 || words > ARRAY_LENGTH(edit->storage) - edit->used)
        return NULL;
    edit->used += words;
    return (VkBaseInStructure *)&edit->storage[edit->used - words];
}

void *chain_edit_find(struct chain_edit *edit, VkStructureType type)
{
    VkBaseInStructure *previous = NULL;
    for (const VkBaseInStructure *item = *edit->head; item; item = item->pNext) {
        VkBaseInStructure *copy = allocate(edit, item->sType);
        if (!copy)
            return NULL;
        memcpy(copy, item, structure_size(item->sType));
        if (previous)
            previous->pNext = copy;
        else
            *edit->head = copy;
        if (item->sType == type)
            return copy;
        previous = copy;
    }
    return NULL;
}

void *chain_edit_add(struct chain_edit *edit, VkStructureType type)
{
    VkBaseInStructure *added = allocate(edit, type);
    if (added) {
        *added = (VkBaseInStructure){type, *edit->head};
        *edit->head = added;
    }
    return added;
}
