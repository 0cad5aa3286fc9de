/* SPDX-License-Identifier: MIT */
#include "script.h"

/* Smaller ones leave holes in the address space, which libdrm searches at every allocation. */
#define SIZE (2 << 20)

static void allocate(struct runner *runner, const struct step *step)
{
    (void)step;
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, SIZE, 0};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(runner->gpu->device, &info, NULL, &memory));
}

static const struct word memory_words[] = {
    {"allocate", allocate, ": allocate 2 MiB of device memory, and never free it"},
};
REGISTER_WORDS(memory_words)
