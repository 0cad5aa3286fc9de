/* SPDX-License-Identifier: MIT */
/* What a render pass draws to, as it was when its beginning was recorded. It is one allocation
 * without pointers or padding, so it outlives the program's objects and equal ones have equal
 * bytes. */
#pragma once

#include <stdint.h>

struct pass_target {
    uint32_t format;       /* VkFormat */
    uint32_t is_swapchain; /* it, or the image that it is resolved to */
    uint32_t name_offset;  /* from the start of the description; 0 if it has no name */
};

/* What one execution of a pass ran, in the order of Vulkan's pipeline statistics. */
struct invocations {
    uint64_t vertices, pixels;
};

struct pass_description {
    uint32_t size_bytes; /* with the names, which follow the targets */
    uint32_t width, height, layers, samples;
    uint32_t target_count;
    struct pass_target targets[];
};
