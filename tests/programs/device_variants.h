/* SPDX-License-Identifier: MIT */
/* Unusual but valid ways to create the device, chosen by --variant=NAME:
 *   allocator  with callbacks that end the process if one of the layer's threads calls them
 *   shared     the queues of family 0 are internally synchronized
 *   mixed      family 1 has a plain queue, and as its second an internally synchronized one
 *   newer      the chain is in read-only memory, and begins with features that Debian 12's
 *              headers lack, followed by those of Vulkan 1.4 */
#pragma once

#include "gpu.h"

/* Creates gpu->device and fills gpu->queues. */
void variant_create_device(struct gpu *gpu, VkDeviceCreateInfo info);
void variant_destroy_device(struct gpu *gpu);
