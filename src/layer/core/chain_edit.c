/* SPDX-License-Identifier: MIT */
#include "chain_edit.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>
#include <utlist.h>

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

/* More than any structure that extends a create or submit info. The largest today has 240 bytes. */
#define UNKNOWN_STRUCTURE_BYTES 1024

struct chain_copy {
    struct chain_copy *next;
    max_align_t structure[];
};

static VkBaseInStructure *allocate(struct chain_edit *edit, size_t size)
{
    struct chain_copy *copy = calloc(1, sizeof(*copy) + size);
    if (!copy)
        return NULL;
    LL_PREPEND(edit->copies, copy);
    return (VkBaseInStructure *)copy->structure;
}

/* A structure that is newer than this build is copied along with whatever follows it in memory. The
 * kernel does that, because it stops at a page that cannot be read. */
static bool copy_unknown(void *copy, const void *item)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t in_page = MIN(page - (uintptr_t)item % page, UNKNOWN_STRUCTURE_BYTES);
    const struct iovec to = {.iov_base = copy, .iov_len = UNKNOWN_STRUCTURE_BYTES};
    const struct iovec from[] = {
        {.iov_base = (void *)item, .iov_len = in_page},
        {.iov_base = (char *)item + in_page, .iov_len = UNKNOWN_STRUCTURE_BYTES - in_page},
    };
    return process_vm_readv(getpid(), &to, 1, from, ARRAY_LENGTH(from), 0) >= (ssize_t)in_page;
}

static VkBaseInStructure *copy_structure(struct chain_edit *edit, const VkBaseInStructure *item)
{
    size_t size = structure_size(item->sType);
    VkBaseInStructure *copy = allocate(edit, size ? size : UNKNOWN_STRUCTURE_BYTES);
    if (copy && size)
        return memcpy(copy, item, size);
    return copy && copy_unknown(copy, item) ? copy : NULL;
}

/* Copies what comes before the structure of that type, and gives the pointer that leads to it. */
static const void **writable_link_to(struct chain_edit *edit, VkStructureType type)
{
    if (!chain_find(*edit->head, type))
        return NULL;
    const void **link = edit->head;
    for (const VkBaseInStructure *item = *link; item->sType != type; item = item->pNext) {
        VkBaseInStructure *copy = copy_structure(edit, item);
        if (!copy)
            return NULL;
        *link = copy;
        link = (const void **)&copy->pNext;
    }
    return link;
}

void *chain_edit_find(struct chain_edit *edit, VkStructureType type)
{
    const void **link = writable_link_to(edit, type);
    VkBaseInStructure *copy = link ? copy_structure(edit, *link) : NULL;
    if (copy)
        *link = copy;
    return copy;
}

void chain_edit_remove(struct chain_edit *edit, VkStructureType type)
{
    const void **link = writable_link_to(edit, type);
    if (link)
        *link = ((const VkBaseInStructure *)*link)->pNext;
}

void *chain_edit_add(struct chain_edit *edit, VkStructureType type)
{
    size_t size = structure_size(type);
    VkBaseInStructure *added = allocate(edit, size ? size : UNKNOWN_STRUCTURE_BYTES);
    if (added) {
        *added = (VkBaseInStructure){.sType = type, .pNext = *edit->head};
        *edit->head = added;
    }
    return added;
}

void chain_edit_finish(struct chain_edit *edit)
{
    struct chain_copy *copy, *next;
    LL_FOREACH_SAFE (edit->copies, copy, next)
        free(copy);
    edit->copies = NULL;
}
