/* SPDX-License-Identifier: MIT */
/* Host memory for the layer's own Vulkan objects. Without callbacks a driver would use those that
 * the program gave for the device or instance, also from our threads, which it does not expect. */
#pragma once

#include "vulkan.h"

extern const VkAllocationCallbacks own_allocator;
