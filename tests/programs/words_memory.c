/* SPDX-License-Identifier: MIT */
#include "script.h"

static void allocate(struct runner *runner, const struct step *step)
{
    (void)step;
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, 4096, 0};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(runner->gpu->device, &info, NULL, &memory));
}

static const struct word memory_words[] = {
    {"allocate", allocate, ": allocate a page of device memory, and never free it"},
};
REGISTER_WORDS(memory_words)
