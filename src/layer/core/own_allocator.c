/* SPDX-License-Identifier: MIT */
#include "own_allocator.h"

#include <malloc.h>
#include <stdlib.h>

static VKAPI_ATTR void *VKAPI_CALL allocate(void *user, size_t size, size_t alignment,
                                            VkSystemAllocationScope scope)
{
    (void)user;
    (void)scope;
    void *memory;
    if (alignment < sizeof(void *))
        alignment = sizeof(void *);
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

/* Not realloc(), which would lose the alignment. */
static VKAPI_ATTR void *VKAPI_CALL reallocate(void *user, void *original, size_t size,
                                              size_t alignment, VkSystemAllocationScope scope)
{
    void *memory = size ? allocate(user, size, alignment, scope) : NULL;
    if (memory && original) {
        size_t old_size = malloc_usable_size(original);
        memcpy(memory, original, old_size < size ? old_size : size);
    }
    if (memory || size == 0)
        free(original);
    return memory;
}

static VKAPI_ATTR void VKAPI_CALL release(void *user, void *memory)
{
    (void)user;
    free(memory);
}

const VkAllocationCallbacks own_allocator = {
    .pfnAllocation = allocate,
    .pfnReallocation = reallocate,
    .pfnFree = release,
};
