/* SPDX-License-Identifier: MIT */
#include "winsys/mapping.h"

#include <sys/mman.h>

#include "internal.h"
#include "uncached.h"

size_t winsys_mapping_read(const struct winsys_mapping *mapping, int fd, uint64_t address, void *to,
                           size_t size)
{
    uint64_t end = mapping->offset + mapping->size;
    uint64_t offset = mapping->offset + ((address & PM4_ADDRESS_MASK) - mapping->address);
    char *view = offset < end ? buffer_map(fd, mapping->handle, end, PROT_READ) : NULL;
    if (!view)
        return 0;
    if (size > end - offset)
        size = (size_t)(end - offset);
    copy_from_uncached(to, view + offset, size);
    munmap(view, (size_t)end);
    return size;
}
