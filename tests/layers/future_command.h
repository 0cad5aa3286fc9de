/* SPDX-License-Identifier: MIT */
/* A command that no registry knows. Its arguments fill every kind of register and spill onto the
 * stack. The fake driver offers it under any name, and vkscript's `future` calls it. */
#pragma once

#include <vulkan/vulkan.h>

typedef VkResult VKAPI_PTR future_command(VkCommandBuffer commands, uint32_t a, float b, uint64_t c,
                                          const char *d, float e, uint64_t f, uint64_t g,
                                          uint64_t h, uint64_t i, uint64_t j, uint64_t k,
                                          uint64_t l, uint16_t m);
